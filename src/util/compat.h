/*-------------------------------------------------------------------------
 *
 * compat.h
 *	  Every difference between PostgreSQL 14, 15, 16, 17 and 18.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_COMPAT_H
#define APPROX_RANK_COMPAT_H

#include "access/genam.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "storage/ipc.h"
#include "utils/acl.h"
#include "utils/regproc.h"

#if PG_VERSION_NUM < 140000
#error "approx_rank needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM >= 150000
#include "access/xlogrecovery.h"
#include "miscadmin.h"
#define compat_hook_shmem_request(previous, hook)                                                  \
	(*(previous) = shmem_request_hook, shmem_request_hook = (hook))
#else
#define compat_hook_shmem_request(previous, hook) (*(previous) = NULL, (hook) ())
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define compat_owns_table(relid, role) object_ownercheck(RelationRelationId, relid, role)
#define compat_may_use_schema(schema, role)                                                        \
	(object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK)
#define compat_may_execute(function, role)                                                         \
	(object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define compat_parse_name(string) stringToQualifiedNameList(string, NULL)
#else
#define compat_owns_table(relid, role) pg_class_ownercheck(relid, role)
#define compat_may_use_schema(schema, role)                                                        \
	(pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK)
#define compat_may_execute(function, role)                                                         \
	(pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define compat_parse_name(string) stringToQualifiedNameList(string)
#endif

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif

#if PG_VERSION_NUM >= 180000
#define compat_index_beginscan(table, index, snapshot, nkeys)                                      \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0)
#else
#define compat_index_beginscan(table, index, snapshot, nkeys)                                      \
	index_beginscan(table, index, snapshot, nkeys, 0)
#endif

/* A list of the OIDs of publications FOR TABLES IN SCHEMA; needs pg_publication.h */
#if PG_VERSION_NUM >= 150000
#define compat_schema_publications(schema) GetSchemaPublications(schema)
#else
#define compat_schema_publications(schema) NIL
#endif

/* Whether we hold a lock in exactly that mode; needs lock.h */
#if PG_VERSION_NUM >= 170000
#define compat_lock_held(tag, mode) LockHeldByMe(tag, mode, false)
#else
#define compat_lock_held(tag, mode) LockHeldByMe(tag, mode)
#endif

/* The transaction of a LockInstanceData; needs lock.h */
#if PG_VERSION_NUM >= 170000
#define compat_lock_holder(instance) ((instance)->vxid)
#else
#define compat_lock_holder(instance) ((VirtualTransactionId){(instance)->backend, (instance)->lxid})
#endif

/* What an ExecutorRun hook takes and passes on after "count" */
#if PG_VERSION_NUM >= 180000
#define COMPAT_RUN_PARAMETERS
#define COMPAT_RUN_ARGUMENTS
#else
#define COMPAT_RUN_PARAMETERS , bool execute_once
#define COMPAT_RUN_ARGUMENTS , execute_once
#endif

/* A limit that no reload can raise; needs autovacuum.h */
#if PG_VERSION_NUM >= 180000
#define compat_autovacuum_slots autovacuum_worker_slots
#else
#define compat_autovacuum_slots autovacuum_max_workers
#endif

/*
 * A field of a statement's snapshot that we may write, as only dirty snapshots use
 * it; and whether an outer statement runs with the same snapshot.
 */
#define compat_snapshot_stamp(snapshot) ((snapshot)->speculativeToken)
#define compat_snapshot_is_shared(snapshot) ((snapshot)->active_count > 1)

/* Whether a collation sorts by bytes; needs pg_locale.h */
#if PG_VERSION_NUM >= 180000
#define compat_collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#else
#define compat_collation_is_c(collation) lc_collate_is_c(collation)
#endif

/* The LocalPgBackendStatus at an index, counted from one; needs pgstat.h */
#if PG_VERSION_NUM >= 160000
#define compat_backend_entry(index) pgstat_get_local_beentry_by_index(index)
#else
#define compat_backend_entry(index) pgstat_fetch_stat_local_beentry(index)
#endif

/*
 * The catalog row that makes a column NOT NULL, and whether the table's rows were
 * checked against it; needs pg_constraint.h and syscache.h
 */
#if PG_VERSION_NUM >= 180000
#define compat_not_null_row(relid, column) findNotNullConstraintAttnum(relid, column)
#define compat_not_null_is_valid(row) (((Form_pg_constraint) GETSTRUCT(row))->convalidated)
#else
#define compat_not_null_row(relid, column) SearchSysCacheCopyAttNum(relid, column)
#define compat_not_null_is_valid(row) (((Form_pg_attribute) GETSTRUCT(row))->attnotnull)
#endif

/* What a custom scan needs to explain itself */
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/*
 * Give a query whose only item is a copy of one of another query's the rights that
 * this needs; or forget those of all items.  Before 16 they are in the items.
 */
#if PG_VERSION_NUM >= 160000
#define compat_copy_permissions(query, from)                                                       \
	do                                                                                             \
	{                                                                                              \
		RangeTblEntry *item_ = linitial((query)->rtable);                                          \
		(query)->rteperminfos = list_make1(                                                        \
			copyObjectImpl(list_nth((from)->rteperminfos, (int) item_->perminfoindex - 1)));       \
		item_->perminfoindex = 1;                                                                  \
	} while (0)
#define compat_clear_permissions(query) ((query)->rteperminfos = NIL)
#else
#define compat_copy_permissions(query, from) ((void) 0)
#define compat_clear_permissions(query) ((void) 0)
#endif

/* A numeric typmod.  Scales can be negative from 15 on; this reads 14's too. */
#define compat_numeric_precision(typmod) ((((typmod) -VARHDRSZ) >> 16) & 0xFFFF)
#define compat_numeric_scale(typmod) (((((typmod) -VARHDRSZ) & 0x7FF) ^ 1024) - 1024)

#endif
