/*-------------------------------------------------------------------------
 *
 * ddl.h
 *	  Invalidating the boards that DDL changes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DDL_H
#define APPROX_RANK_DDL_H

#include "nodes/nodes.h"

extern void ddl_install_hook(void);
extern void ddl_before_statement(Node *statement);
extern void ddl_invalidate_table(Oid relid, const char *metric);
extern void ddl_before_commit(void);
extern void ddl_end_transaction(void);

#endif
