/*-------------------------------------------------------------------------
 *
 * tables.c
 *	  Finding and locking the tables that hold a board's rows.
 *
 * Only those tables are looked at, so the cost does not grow with the other
 * partitions.  What is learnt of each is cached until the table is invalidated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "metric/tables.h"
#include "util/snapshot.h"

/* A guess for a table that has never been analysed */
#define ROWS_PER_PAGE 150

/* One metric's knowledge of a table */
typedef struct CachedTable
{
	MetricKey key;
	uint64 fingerprint;
	Table table;
	struct CachedTable *next;
} CachedTable;

typedef struct CacheEntry
{
	Oid relid;
	CachedTable *first;
} CacheEntry;

static MemoryContext cache_context;
static HTAB *cache;
static uint64 invalidations;

/* Drop what every metric knows of one table. */
static void
forget(CacheEntry *entry)
{
	while (entry->first != NULL)
	{
		CachedTable *cached = entry->first;

		entry->first = cached->next;
		pfree(cached);
	}
	hash_search(cache, &entry->relid, HASH_REMOVE, NULL);
}

/* Forget what is cached of a table, or with InvalidOid of all. */
void
tables_relation_changed(Oid relid)
{
	HASH_SEQ_STATUS all;
	CacheEntry *entry;

	invalidations++;
	if (cache == NULL)
		return;
	if (OidIsValid(relid))
	{
		entry = hash_search(cache, &relid, HASH_FIND, NULL);
		if (entry != NULL)
			forget(entry);
		return;
	}
	hash_seq_init(&all, cache);
	while ((entry = hash_seq_search(&all)) != NULL)
		forget(entry);
}

/* Set up the cache, at its first use. */
static void
create_cache(void)
{
	HASHCTL settings = {.keysize = sizeof(Oid), .entrysize = sizeof(CacheEntry)};

	settings.hcxt = cache_context =
		AllocSetContextCreate(TopMemoryContext, "approx_rank tables", ALLOCSET_SMALL_SIZES);
	cache = hash_create("approx_rank tables", 8, &settings, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* Copy out what a metric knows of a table, or return false if that is not cached. */
static bool
find_cached(const Metric *metric, Oid relid, Table *table)
{
	const CacheEntry *entry;

	if (unlikely(cache == NULL))
		create_cache();
	entry = hash_search(cache, &relid, HASH_FIND, NULL);
	for (const CachedTable *cached = entry != NULL ? entry->first : NULL; cached != NULL;
		 cached = cached->next)
		if (cached->key == metric->key && cached->fingerprint == metric->fingerprint)
		{
			*table = cached->table;
			table->cached = true;
			return true;
		}
	return false;
}

/* Cache a table until its next invalidation. */
static void
remember(const Metric *metric, const Table *table)
{
	CachedTable *cached = MemoryContextAlloc(cache_context, sizeof(CachedTable));
	bool found;
	CacheEntry *entry = hash_search(cache, &table->relid, HASH_ENTER, &found);

	*cached = (CachedTable){.key = metric->key,
							.fingerprint = metric->fingerprint,
							.table = *table,
							.next = found ? entry->first : NULL};
	entry->first = cached;
}

/* While ALTER TABLE evaluates USING, the old rows do not match the new columns. */
static Problem
check_not_rewriting(const Metric *metric, Relation relation)
{
	if (!CheckRelationLockedByMe(relation, AccessExclusiveLock, false) || !catalog_is_rewriting())
		return (Problem){0};
	return (Problem){ERRCODE_OBJECT_IN_USE,
					 psprintf("metric \"%s\" cannot be built while ALTER TABLE rewrites its table",
							  metric->definition.name),
					 "Add a column, and fill it with UPDATE."};
}

/* Refuse, as the planner does, an unlogged table on a standby.  Its files are not there. */
static Problem
check_has_files(Relation relation)
{
	if (RelationIsPermanent(relation) || !RELKIND_HAS_STORAGE(relation->rd_rel->relkind) ||
		!RecoveryInProgress())
		return (Problem){0};
	return (Problem){.sqlstate = ERRCODE_FEATURE_NOT_SUPPORTED,
					 .message = "cannot access temporary or unlogged relations during recovery",
					 .hint = psprintf("Ask the primary, or run ALTER TABLE %s SET LOGGED there.",
									  catalog_table_name(RelationGetRelid(relation)))};
}

/* Read what we need to know of a locked table from the catalogs. */
static Problem
load_table(const Metric *metric, Oid relid, Oid parent_trigger, Table *table)
{
	uint64 invalidations_before = invalidations;
	Relation relation = relation_open(relid, NoLock);
	const TriggerRow *trigger;
	bool ours;
	Problem problem;

	memset(table, 0, sizeof(Table));
	table->relid = relid;
	table->partitioned = relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
	table->storage = relation->rd_rel->relfilenode;
	problem = metric_check_table(metric, relid, parent_trigger, table->columns, &trigger);
	if (problem.sqlstate == 0)
		problem = check_not_rewriting(metric, relation);
	if (problem.sqlstate == 0)
		problem = check_has_files(relation);
	if (problem.sqlstate == 0 && table->partitioned)
		table->attachments = partitions_attachments(relid, NULL);
	else if (problem.sqlstate == 0)
	{
		indexes_choose(&metric->definition, relation, table->columns, &table->indexes);
		table->rows = relation->rd_rel->reltuples > 0
						  ? relation->rd_rel->reltuples
						  : (double) RelationGetNumberOfBlocks(relation) * ROWS_PER_PAGE;
	}

	/*
	 * Do not cache a table on which this transaction may have run DDL.  A cursor's
	 * snapshot can hide that DDL, so tables_known_before() must not vouch for it.
	 */
	ours = CheckRelationLockedByMe(relation, ShareUpdateExclusiveLock, true);
	relation_close(relation, NoLock);
	if (problem.sqlstate != 0)
		return problem;

	table->loaded = horizon_of_all_commits();
	table->trigger = trigger->oid;
	table->trigger_xmin = trigger->xmin;
	if (!ours && !table->indexes.transient && invalidations == invalidations_before &&
		(table->partitioned || trigger->enabled == TRIGGER_FIRES_ALWAYS))
		remember(metric, table);
	return problem;
}

/* Lock a table or an index.  If that would wait and must not, mark the set as blocked. */
static bool
lock_table(TableSet *set, Oid relid, bool wait)
{
	if (wait)
		LockRelationOid(relid, AccessShareLock);
	else if (!ConditionalLockRelationOid(relid, AccessShareLock))
	{
		set->blocked = true;
		return false;
	}
	set->locked = lappend_oid(set->locked, relid);
	return true;
}

/*
 * Lock a table's chosen indexes.  If one has gone, forget the table and return false.
 *
 * A standby needs this.  DROP INDEX CONCURRENTLY and REINDEX CONCURRENTLY wait for
 * the table's readers on the primary, but their replay waits only for the index's.
 */
static bool
lock_chosen_indexes(TableSet *set, const Table *table, bool wait)
{
	const IndexChoice *choice = &table->indexes;
	Oid indexes[] = {choice->by_board.oid, choice->by_score.oid, choice->by_id.oid};

	for (size_t i = 0; i < lengthof(indexes); i++)
		if (OidIsValid(indexes[i]) && lock_table(set, indexes[i], wait) &&
			!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(indexes[i])))
		{
			tables_relation_changed(table->relid);
			return false;
		}
	return true;
}

/*
 * Add a locked table, and then those of its partitions that can hold the wanted
 * rows.  "sole" has the kinds of column that its ancestors' bounds fix to one value.
 */
static void
add_table(TableSet *set, Oid relid, Oid parent_trigger, uint32 sole, bool wait)
{
	Table *table = palloc(sizeof(Table));
	uint32 board = set->known.kinds & ~column_bit(COLUMN_ID);
	Relation relation;
	Pruning pruning;
	ListCell *cell;

	do
	{
		if (!find_cached(set->metric, relid, table))
			set->problem = load_table(set->metric, relid, parent_trigger, table);
		if (set->problem.sqlstate != 0)
			return;
	} while (RecoveryInProgress() && !lock_chosen_indexes(set, table, wait));
	set->tables = lappend(set->tables, table);
	if (!table->partitioned)
	{
		table->one_board =
			set->metric->definition.label_type.nfields == 0 || (board != 0 && (board & ~sole) == 0);
		set->leaves = lappend(set->leaves, table);
		return;
	}

	check_stack_depth();
	relation = relation_open(relid, NoLock);
	pruning = set->as_of != NULL
				  ? partitions_prune_as_of(relation, table->columns, &set->known, set->as_of)
				  : partitions_prune(relation, table->columns, &set->known);
	relation_close(relation, NoLock);
	table->owner = pruning.owner;

	/* A snapshot must agree with the list that was pruned, which may be older than the catalog. */
	table->cached &= table->attachments.members == pruning.members;
	table->attachments.members = pruning.members;
	set->outdated |= pruning.outdated;
	set->pruned_by |= pruning.used;
	set->fanned_out |= pruning.used == 0;
	set->shared_leaf |= pruning.used != pruning.sole;
	set->splits_boards |= pruning.used != 0 && (set->fanned_out || !pruning.whole_key);
	set->detaching += pruning.detaching;
	foreach(cell, pruning.partitions)
	{
		if (set->blocked || set->problem.sqlstate != 0 || !lock_table(set, lfirst_oid(cell), wait))
			return;

		/* It may have been detached and dropped while we waited. */
		if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(lfirst_oid(cell))))
			add_table(set, lfirst_oid(cell), table->trigger, sole | pruning.sole, wait);
	}
}

/* Note a column's value, or return false if the column cannot hold it. */
static bool
add_known(KnownValues *known, const Definition *definition, ColumnKind kind, BoardId value)
{
	bool fits;

	known->values[kind] = value_to_column_datum(definition->types[kind], value, &fits);
	known->kinds |= column_bit(kind);
	return fits;
}

/* The same for each field of a label, if one is given. */
static bool
add_known_label(KnownValues *known, const Definition *definition, const Label *label)
{
	bool fits = true;

	for (int field = 0; label != NULL && field < definition->label_type.nfields; field++)
		fits &= add_known(known, definition, COLUMN_BOARD + field,
						  label_field(&definition->label_type, *label, field));
	return fits;
}

/*
 * Lock the tables that can hold the rows of one board, or without "label" of
 * all, and if given with one id.  The caller looks at "problem" and, unless it
 * would wait, at "blocked".  Lock before taking a snapshot: an older one sees a
 * rewritten table as empty.
 */
TableSet *
tables_lock(Metric *metric, const Label *label, const BoardId *id, bool wait)
{
	const Definition *definition = &metric->definition;
	TableSet *set = palloc0(sizeof(TableSet));
	bool possible = id == NULL || add_known(&set->known, definition, COLUMN_ID, *id);

	possible &= add_known_label(&set->known, definition, label);
	set->metric = metric;
	if (!lock_table(set, definition->relid, wait))
		return set;
	set->redefined = metric_is_redefined(metric);
	set->problem =
		set->redefined ? metric_redefined_problem(metric) : metric_try_refresh(&set->metric);
	if (set->problem.sqlstate != 0)
		return set;
	if (possible)
		add_table(set, definition->relid, InvalidOid, 0, wait);
	else
		set->pruned_by = set->known.kinds;
	return set;
}

/*
 * Lock a board's tables without waiting, for a caller that has the tracked table locked
 * and has just found the metric sound.  This takes the metric as it is, so it raises no error.
 */
TableSet *
tables_lock_if_free(Metric *metric, const Label *label)
{
	TableSet *set = palloc0(sizeof(TableSet));

	set->metric = metric;
	if (add_known_label(&set->known, &metric->definition, label))
		add_table(set, metric->definition.relid, InvalidOid, 0, false);
	return set;
}

/*
 * Lock the tables in which a snapshot finds the rows that a locked set was made
 * for, if partitions have come or begun to go since.  The caller looks at
 * "problem", and asks tables_match_snapshot().
 */
TableSet *
tables_lock_as_of(const TableSet *now, Snapshot snapshot)
{
	TableSet *set = palloc(sizeof(TableSet));

	*set = (TableSet){.metric = now->metric, .known = now->known, .as_of = snapshot};
	(void) lock_table(set, now->metric->definition.relid, true);
	add_table(set, now->metric->definition.relid, InvalidOid, 0, true);
	return set;
}

/*
 * Also lock the indexes that a build of one board may use.  Waiting for one later,
 * under the build's own lock, could deadlock with a REINDEX that goes on to read.
 */
void
tables_lock_indexes(TableSet *set, bool wait)
{
	ListCell *cell;

	foreach(cell, set->leaves)
	{
		const IndexChoice *indexes = &((const Table *) lfirst(cell))->indexes;

		if (!set->blocked && OidIsValid(indexes->by_board.oid))
			(void) lock_table(set, indexes->by_board.oid, wait);
		if (!set->blocked && OidIsValid(indexes->by_score.oid))
			(void) lock_table(set, indexes->by_score.oid, wait);
	}
}

/* Release the locks before the transaction ends.  It may be called twice. */
void
tables_unlock(TableSet *set)
{
	ListCell *cell;

	foreach(cell, set->locked)
		UnlockRelationOid(lfirst_oid(cell), AccessShareLock);
	set->locked = NIL;
}

/* Is some process waiting for an AccessExclusiveLock on one of these tables? */
static bool
has_exclusive_waiter(List *relids)
{
	LockData *all = GetLockStatusData();
	bool found = false;

	for (int i = 0; i < all->nelements && !found; i++)
	{
		const LockInstanceData *lock = &all->locks[i];

		found = lock->waitLockMode == AccessExclusiveLock &&
				lock->locktag.locktag_type == LOCKTAG_RELATION &&
				lock->locktag.locktag_field1 == MyDatabaseId &&
				list_member_oid(relids, lock->locktag.locktag_field2);
	}
	pfree(all->locks);
	pfree(all);
	return found;
}

/*
 * Is DDL waiting for one of our locks?  Writers would be queuing behind it.
 *
 * LockHasWaiters() cannot be asked about a lock that was taken by the fast path.
 * So look at all the server's locks, but only if the main lock table has more
 * than one request for a table of ours, as it does once DDL waits.
 */
bool
tables_are_wanted(const TableSet *set)
{
	ListCell *cell;

	foreach(cell, set->locked)
	{
		LOCKTAG tag;

		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		if (LockWaiterCount(&tag) > 1)
			return has_exclusive_waiter(set->locked);
	}
	return false;
}

/*
 * Was every table in the cache before a snapshot was taken?  Then the snapshot sees
 * them as they are, and needs no tables_match_snapshot().
 */
bool
tables_known_before(const TableSet *set, Snapshot snapshot)
{
	ListCell *cell;

	foreach(cell, set->tables)
	{
		const Table *table = lfirst(cell);

		if (!table->cached || !horizon_is_seen(&table->loaded, snapshot, NIL))
			return false;
	}
	return true;
}

/* Return a copy of a catalog's row as a snapshot sees it, or NULL. */
static HeapTuple
catalog_row(Oid catalog_oid, Oid index, AttrNumber column, Oid oid, Snapshot snapshot)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(oid));
	scan = systable_beginscan(catalog, index, true, snapshot, 1, &key);
	tuple = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tuple;
}

/*
 * Would a snapshot look for the wanted rows in the partitions that we locked?
 *
 * If one partition's own bound names the rows, its siblings do not matter, and its
 * trigger shows whether it was attached anew.  Otherwise any change of a sibling
 * may have moved rows, for instance into the default partition.
 */
static bool
partitions_match_snapshot(const Table *table, Snapshot snapshot)
{
	Attachments seen;

	if (OidIsValid(table->owner))
	{
		HeapTuple row = catalog_row(InheritsRelationId, InheritsRelidSeqnoIndexId,
									Anum_pg_inherits_inhrelid, table->owner, snapshot);

		return row != NULL && !((Form_pg_inherits) GETSTRUCT(row))->inhdetachpending;
	}
	seen = partitions_attachments(table->relid, snapshot);
	return seen.members == table->attachments.members &&
		   seen.versions == table->attachments.versions;
}

/*
 * Does a standby's snapshot see writes that left out one of a table's chosen indexes?
 * DROP INDEX and REINDEX CONCURRENTLY stop keeping it up before they need its lock.
 */
static bool
outlives_an_index(const Table *table, Snapshot snapshot)
{
	const IndexChoice *choice = &table->indexes;
	Oid indexes[] = {choice->by_board.oid, choice->by_score.oid, choice->by_id.oid};

	for (size_t i = 0; snapshot->takenDuringRecovery && i < lengthof(indexes); i++)
	{
		HeapTuple row = OidIsValid(indexes[i])
							? catalog_row(IndexRelationId, IndexRelidIndexId,
										  Anum_pg_index_indexrelid, indexes[i], snapshot)
							: NULL;

		if (row != NULL && !((Form_pg_index) GETSTRUCT(row))->indislive)
			return true;
	}
	return false;
}

/* Does a snapshot see one table with the storage, trigger and partitions that it has now? */
static bool
table_matches_snapshot(const TableSet *set, const Table *table, Snapshot snapshot)
{
	HeapTuple class =
		catalog_row(RelationRelationId, ClassOidIndexId, Anum_pg_class_oid, table->relid, snapshot);
	HeapTuple trigger = catalog_row(TriggerRelationId, TriggerOidIndexId, Anum_pg_trigger_oid,
									table->trigger, snapshot);

	if (class == NULL || trigger == NULL ||
		((Form_pg_class) GETSTRUCT(class))->relfilenode != table->storage ||
		outlives_an_index(table, snapshot))
		return false;

	/*
	 * Our lock does not keep others from disabling and enabling the trigger.  That takes
	 * no row from a snapshot, so a reader's set stays good.
	 */
	if (set->as_of != NULL && !TransactionIdIsCurrentTransactionId(table->trigger_xmin))
		return true;
	return HeapTupleHeaderGetRawXmin(trigger->t_data) == table->trigger_xmin &&
		   (!table->partitioned || set->as_of != NULL ||
			partitions_match_snapshot(table, snapshot));
}

/*
 * Does a snapshot see the same partitions, storage and triggers that we have
 * locked?  If not, a scan with it could miss rows.  Our locks do not keep out
 * ATTACH PARTITION, whose invalidation comes only after its commit.  And a
 * snapshot's command may be older than this transaction's own DDL.
 *
 * An index that is too new for the snapshot does not matter: a scan does without it.
 */
bool
tables_match_snapshot(const TableSet *set, Snapshot snapshot)
{
	ListCell *cell;

	foreach(cell, set->tables)
	{
		const Table *table = lfirst(cell);

		if (!table_matches_snapshot(set, table, snapshot))
		{
			/* A direct update of pg_trigger sends no invalidation, and callers retry. */
			tables_relation_changed(table->relid);
			return false;
		}
	}
	return !set->outdated;
}

/* Has this transaction made, attached or rewritten one of the tables, from a command on? */
bool
tables_changed_here(const TableSet *tables, CommandId since)
{
	Snapshot snapshot;
	bool changed;

	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		return false;
	snapshot = snapshot_take();
	changed = tables_match_snapshot(tables, snapshot);
	snapshot->curcid = since;
	changed = changed && !tables_match_snapshot(tables, snapshot);
	snapshot_release(&snapshot);
	return changed;
}

/* Has this transaction written to a table?  The lock is kept for as long as the rows. */
bool
tables_written_here(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	return compat_lock_held(&tag, RowExclusiveLock);
}
