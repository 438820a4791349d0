/*-------------------------------------------------------------------------
 *
 * wait.c
 *	  Waiting for the transactions that are writing a table.
 *
 * We wait for the transactions themselves and queue for no lock on the table, so
 * new writers are not held up.  WaitForLockers() does the same, but it would also
 * wait for VACUUM and for CREATE INDEX CONCURRENTLY, which change no row.
 *
 * What a function reads cannot be known without running it.  So if a view calls
 * one that might read a table, we wait for the writers of all the database's tables.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/catalog.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "results/wait.h"
#include "util/compat.h"

/* The lock of every write, and those that are taken to write alone */
#define WRITERS_LOCKS                                                                              \
	(LOCKBIT_ON(RowExclusiveLock) | LOCKBIT_ON(ShareRowExclusiveLock) |                            \
	 LOCKBIT_ON(ExclusiveLock) | LOCKBIT_ON(AccessExclusiveLock))

/*
 * Might a function read a table?  The few built-in ones that do, such as
 * query_to_xml(), are not parallel safe.  Of others we trust only plain, immutable
 * C functions: SQL functions are often declared immutable when they are not.
 */
static bool
may_read_tables(Oid function, void *unused)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	const FormData_pg_proc *proc;

	if (!HeapTupleIsValid(tuple))
		return true;
	proc = (Form_pg_proc) GETSTRUCT(tuple);
	if (function < FirstGenbkiObjectId)
		return proc->proparallel != PROPARALLEL_SAFE;
	return proc->prokind != PROKIND_FUNCTION || proc->provolatile != PROVOLATILE_IMMUTABLE ||
		   (proc->prolang != ClanguageId && proc->prolang != INTERNALlanguageId);
}

/* Does any part of a query call such a function, be it as an operator, a cast or an aggregate? */
static bool
calls_reader(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, calls_reader, NULL, 0);
	return check_functions_in_node(node, may_read_tables, NULL) ||
		   expression_tree_walker(node, calls_reader, NULL);
}

/*
 * Return the OIDs of a view's relations, or of a table and its descendants, and
 * set *unknown if there may be others.  Keeps no lock.
 */
static List *
relations_under(Oid relid, bool *unknown)
{
	Relation relation = try_relation_open(relid, AccessShareLock);
	List *relids;

	if (relation == NULL)
		return NIL;
	if (relation->rd_rel->relkind == RELKIND_VIEW)
	{
		List *other_objects;
		bool has_row_security;

		*unknown |= calls_reader((Node *) get_view_query(relation), NULL);
		extract_query_dependencies((Node *) get_view_query(relation), &relids, &other_objects,
								   &has_row_security);
	}
	else
		relids = find_all_inheritors(relid, NoLock, NULL);
	relation_close(relation, AccessShareLock);
	return relids;
}

/* Return the relations, and all that hold their rows.  Set *unknown if there may be more. */
static List *
expand_relations(List *relids, bool *unknown)
{
	List *all = list_copy(relids);

	/* The list grows as we go. */
	for (int i = 0; i < list_length(all); i++)
	{
		CHECK_FOR_INTERRUPTS();
		all = list_concat_unique_oid(all, relations_under(list_nth_oid(all, i), unknown));
	}
	return all;
}

/*
 * Wait for the end of every other transaction, prepared or not, that is now
 * writing these relations, their partitions or the tables under their views.
 *
 * The caller should hold no lock on them: a writer that went on to TRUNCATE
 * would deadlock with it.
 */
void
finalize_wait_for_writers(List *relids)
{
	bool unknown = false;
	List *tables = expand_relations(relids, &unknown);
	const LockData *status = GetLockStatusData();

	for (int i = 0; i < status->nelements; i++)
	{
		const LockInstanceData *lock = &status->locks[i];
		Oid relid = lock->locktag.locktag_field2;
		VirtualTransactionId writer = compat_lock_holder(lock);

		if (lock->locktag.locktag_type == LOCKTAG_RELATION &&
			lock->locktag.locktag_field1 == MyDatabaseId && (lock->holdMask & WRITERS_LOCKS) != 0 &&
			lock->pid != MyProcPid && VirtualTransactionIdIsValid(writer) &&
			(unknown ? !IsCatalogRelationOid(relid) : list_member_oid(tables, relid)))
			VirtualXactLock(writer, true);
	}
}
