/*-------------------------------------------------------------------------
 *
 * scan.c
 *	  Locking a metric's tables, and reading their entries.
 *
 * Scans see every row, whoever asks, and run no user's code.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "builder/scan.h"

#define ROWS_BETWEEN_POLLS 4096

void (*scan_poll_hook)(void);

typedef struct Scan
{
	const Definition *definition;
	const Leaf *leaf;
	Collector *collector;
	MemoryContext row_context; /* current during the scan */
	uint64 rows;
	pg_atomic_uint64 *progress;
} Scan;

static void
unlock_first(const Metric *metric, int count)
{
	for (int i = 0; i < count; i++)
		UnlockRelationOid(list_nth_oid(metric->relations, i), AccessShareLock);
}

void
scan_unlock(const Metric *metric)
{
	unlock_first(metric, list_length(metric->relations));
}

/* While ALTER TABLE evaluates USING, the old rows do not match the new columns. */
static void
refuse_during_rewrite(const Metric *metric)
{
	bool altering = false;
	ListCell *cell;

	foreach(cell, metric->leaves)
	{
		Relation table = table_open(((const Leaf *) lfirst(cell))->relid, NoLock);

		altering = altering || CheckRelationLockedByMe(table, AccessExclusiveLock, false);
		table_close(table, NoLock);
	}
	if (altering && catalog_is_rewriting())
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("metric \"%s\" cannot be built while ALTER TABLE rewrites its table",
					   metric->definition.name),
				errhint("Add a column, and fill it with UPDATE."));
}

/* Returns the metric as it is under the locks, or NULL rather than wait. */
Metric *
scan_lock(Metric *metric, bool wait)
{
	for (;;)
	{
		metric = metric_refresh(metric);
		for (int i = 0; i < list_length(metric->relations); i++)
		{
			Oid relid = list_nth_oid(metric->relations, i);

			if (wait)
				LockRelationOid(relid, AccessShareLock);
			else if (!ConditionalLockRelationOid(relid, AccessShareLock))
			{
				unlock_first(metric, i);
				return NULL;
			}
		}
		AcceptInvalidationMessages();
		if (metric->current)
			break;
		scan_unlock(metric);
	}
	refuse_during_rewrite(metric);
	return metric;
}

static inline void
count_row(Scan *scan)
{
	if (!scan->row_context->isReset)
		MemoryContextReset(scan->row_context);
	if (++scan->rows % ROWS_BETWEEN_POLLS != 0)
		return;
	CHECK_FOR_INTERRUPTS();
	if (scan->progress != NULL)
		pg_atomic_write_u64(scan->progress, scan->rows);
	if (scan_poll_hook != NULL)
		scan_poll_hook();
}

static inline bool
read_row(const Scan *scan, TupleTableSlot *tuple, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->row_context);
	bool is_entry = definition_read_row(scan->definition, scan->leaf->columns, tuple, row);

	MemoryContextSwitchTo(caller);
	return is_entry;
}

static Scan
begin_scan(const Metric *metric, pg_atomic_uint64 *progress)
{
	Collector *collector =
		collector_create(&metric->definition.shape.spec, (Size) maintenance_work_mem * 1024);

	return (Scan){.definition = &metric->definition,
				  .collector = collector,
				  .row_context = AllocSetContextCreate(
					  CurrentMemoryContext, "approx_rank build row", ALLOCSET_DEFAULT_SIZES),
				  .progress = progress};
}

/* Under SERIALIZABLE an MVCC scan takes predicate locks, which fail writers. */
static void
scan_leaf(Scan *scan, Snapshot snapshot)
{
	bool test_each = IsolationIsSerializable();
	Relation table = table_open(scan->leaf->relid, NoLock);
	TupleTableSlot *tuple = table_slot_create(table, NULL);
	TableScanDesc rows = table_beginscan(table, test_each ? SnapshotAny : snapshot, 0, NULL);

	while (table_scan_getnextslot(rows, ForwardScanDirection, tuple))
	{
		Row row;

		if ((!test_each || table_tuple_satisfies_snapshot(table, tuple, snapshot)) &&
			read_row(scan, tuple, &row))
			collector_add(scan->collector, row.label, &row.entry);
		count_row(scan);
	}
	table_endscan(rows);
	ExecDropSingleTupleTableSlot(tuple);
	table_close(table, NoLock);
}

/* All entries.  "progress", if given, gets the number of rows read so far. */
Collector *
scan_entries(const Metric *metric, Snapshot snapshot, pg_atomic_uint64 *progress)
{
	Scan scan = begin_scan(metric, progress);
	ListCell *cell;

	foreach(cell, metric->leaves)
	{
		scan.leaf = lfirst(cell);
		scan_leaf(&scan, snapshot);
	}
	MemoryContextDelete(scan.row_context);
	return scan.collector;
}

static bool
orders_by_score(Relation index, const Leaf *leaf, Oid score_type)
{
	return index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
		   !index->rd_index->indcheckxmin &&
		   index->rd_index->indkey.values[0] == leaf->columns[COLUMN_SCORE] &&
		   index->rd_opfamily[0] ==
			   lookup_type_cache(score_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf &&
		   RelationGetIndexPredicate(index) == NIL;
}

/* Others may be waiting for our build, so we wait for no index. */
static Relation
open_score_index(Relation table, const Leaf *leaf, Oid score_type)
{
	List *indexes = RelationGetIndexList(table);
	ListCell *cell;

	foreach(cell, indexes)
	{
		Relation index;

		if (!ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			continue;
		index = try_relation_open(lfirst_oid(cell), NoLock);
		if (index != NULL && orders_by_score(index, leaf, score_type))
			return index;
		if (index != NULL)
			index_close(index, NoLock);
		UnlockRelationOid(lfirst_oid(cell), AccessShareLock);
	}
	return NULL;
}

/* Returns the worst key that it read all entries of. */
static BoardKey
scan_index(Scan *scan, Relation table, Relation index, Snapshot snapshot)
{
	const BoardSpec *spec = &scan->definition->shape.spec;
	bool forward = spec->ascending != ((index->rd_indoption[0] & INDOPTION_DESC) != 0);
	TupleTableSlot *tuple = table_slot_create(table, NULL);
	IndexScanDesc rows = compat_index_beginscan(table, index, snapshot, 1);
	BoardKey cutoff = 0;
	int64 entries = 0;
	ScanKeyData not_null;

	ScanKeyEntryInitialize(&not_null, SK_ISNULL | SK_SEARCHNOTNULL, 1, InvalidStrategy, InvalidOid,
						   InvalidOid, InvalidOid, (Datum) 0);
	index_rescan(rows, &not_null, 1, NULL, 0);
	while (index_getnext_slot(rows, forward ? ForwardScanDirection : BackwardScanDirection, tuple))
	{
		Row row;

		if (read_row(scan, tuple, &row))
		{
			if (row.entry.key < cutoff)
				break;
			collector_add(scan->collector, row.label, &row.entry);
			if (++entries == board_list_capacity(spec))
				cutoff = row.entry.key;
		}
		count_row(scan);
	}
	index_endscan(rows);
	ExecDropSingleTupleTableSlot(tuple);
	return cutoff;
}

/*
 * A top list's worth of entries: all those from *cutoff up.  NULL unless one
 * index on the score leads straight to them.
 */
Collector *
scan_best_entries(const Metric *metric, Snapshot snapshot, BoardKey *cutoff)
{
	Scan scan = {0};
	Relation table;
	Relation index;

	if (list_length(metric->leaves) != 1 || metric->definition.shape.label_type != VALUE_NONE ||
		IsolationIsSerializable())
		return NULL;
	table = table_open(((Leaf *) linitial(metric->leaves))->relid, NoLock);
	index =
		open_score_index(table, linitial(metric->leaves), metric->definition.types[COLUMN_SCORE]);
	if (index != NULL)
	{
		scan = begin_scan(metric, NULL);
		scan.leaf = linitial(metric->leaves);
		*cutoff = scan_index(&scan, table, index, snapshot);
		MemoryContextDelete(scan.row_context);
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return scan.collector;
}
