/*-------------------------------------------------------------------------
 *
 * transfer.h
 *	  Bringing other servers' boards in by hand, and choosing which count.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TRANSFER_H
#define APPROX_RANK_TRANSFER_H

#include "statement/resolve.h"

extern void transfer_import(const char *metric, const char *source, Datum image);
extern bool transfer_attach(const char *metric, const char *source);
extern bool transfer_detach(const char *metric, const char *source);
extern void transfer_drop_clone(const char *metric);

#endif
