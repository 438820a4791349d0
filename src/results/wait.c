/*-------------------------------------------------------------------------
 *
 * wait.c
 *	  Waiting for the transactions that are writing a table.
 *
 * We wait for the transactions themselves and queue for no lock on the table, so
 * new writers are not held up.  WaitForLockers() does the same, but it would also
 * wait for VACUUM and for CREATE INDEX CONCURRENTLY, which change no row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lock.h"
#include "utils/rel.h"

#include "results/wait.h"
#include "util/compat.h"

/* The lock of every write, and those that are taken to write alone */
#define WRITERS_LOCKS                                                                              \
	(LOCKBIT_ON(RowExclusiveLock) | LOCKBIT_ON(ShareRowExclusiveLock) |                            \
	 LOCKBIT_ON(ExclusiveLock) | LOCKBIT_ON(AccessExclusiveLock))

/* Return the OIDs of a view's relations, or of a table and its descendants.  Keeps no lock. */
static List *
relations_under(Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);
	List *relids;

	if (relation == NULL)
		return NIL;
	if (relation->rd_rel->relkind == RELKIND_VIEW)
	{
		List *other_objects;
		bool has_row_security;

		extract_query_dependencies((Node *) get_view_query(relation), &relids, &other_objects,
								   &has_row_security);
	}
	else
		relids = find_all_inheritors(relid, NoLock, NULL);
	relation_close(relation, AccessShareLock);
	return relids;
}

/* Return the relations, and all that hold their rows. */
static List *
expand_relations(List *relids)
{
	List *all = list_copy(relids);

	/* The list grows as we go. */
	for (int i = 0; i < list_length(all); i++)
	{
		CHECK_FOR_INTERRUPTS();
		all = list_concat_unique_oid(all, relations_under(list_nth_oid(all, i)));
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
	List *tables = expand_relations(relids);
	const LockData *status = GetLockStatusData();

	for (int i = 0; i < status->nelements; i++)
	{
		const LockInstanceData *lock = &status->locks[i];
		VirtualTransactionId writer = compat_lock_holder(lock);

		if (lock->locktag.locktag_type == LOCKTAG_RELATION &&
			lock->locktag.locktag_field1 == MyDatabaseId && (lock->holdMask & WRITERS_LOCKS) != 0 &&
			lock->pid != MyProcPid && VirtualTransactionIdIsValid(writer) &&
			list_member_oid(tables, lock->locktag.locktag_field2))
			VirtualXactLock(writer, true);
	}
}
