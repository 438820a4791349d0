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

#include "metric/catalog.h"
#include "shared/change.h"

extern void ddl_install_hook(void);
extern void ddl_before_statement(Node *statement);
extern void ddl_invalidate_rows(const TriggerRow *trigger, RowsFate fate);
extern void ddl_invalidate_table(Oid relid, RowsFate fate);
extern void ddl_invalidate_metric(Oid relid, const char *metric);
extern void ddl_before_commit(void);
extern void ddl_end_transaction(void);

#endif
