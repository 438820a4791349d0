/*-------------------------------------------------------------------------
 *
 * install.h
 *	  Creating, enabling and dropping a metric's triggers, as the caller.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_INSTALL_H
#define APPROX_RANK_INSTALL_H

#include "metric/definition.h"

extern void install_create(const Definition *definition);
extern void install_enable(Oid relid, const char *metric);
extern void install_lock_for_drop(Oid relid);
extern void install_drop(Oid relid, const char *metric);

#endif
