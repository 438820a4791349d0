/*-------------------------------------------------------------------------
 *
 * replica.h
 *	  Missing no write under session_replication_role = replica.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REPLICA_H
#define APPROX_RANK_REPLICA_H

#include "nodes/parsenodes.h"

extern void replica_restore_always(const List *triggers);
extern void replica_after_copy(const CopyStmt *statement);
extern void replica_install_hook(void);

#endif
