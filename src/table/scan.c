/*-------------------------------------------------------------------------
 *
 * scan.c
 *	  Reading one table's rows, straight through or along an index.
 *
 * A scan sees every row, whoever asks, and runs no user's code.  Under
 * SERIALIZABLE only a scan with the statement's own snapshot takes predicate locks.
 * Any other would fail writers over rows that the reader never gets to see.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/itup.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "table/scan.h"

#define ROWS_BETWEEN_POLLS 4096

void (*scan_poll_hook)(const TableSet *set);

/* Start a set of conditions with equality on an index's first keys, whose values are known. */
void
scan_keys_begin(ScanKeys *keys, const IndexPath *path, const KnownValues *known, int count)
{
	keys->path = path;
	keys->count = 0;
	for (int i = 0; i < count; i++)
	{
		Assert((known->kinds & column_bit(path->keys[i].kind)) != 0);
		scan_keys_add(keys, BTEqualStrategyNumber, known->values[path->keys[i].kind]);
	}
}

/* Add a condition on one of the index's keys, counted from 0. */
static void
add_condition(ScanKeys *keys, int at, StrategyNumber strategy, Datum value)
{
	const PathKey *key = &keys->path->keys[at];

	Assert(at < keys->path->nkeys && keys->count < MAX_PATH_KEYS);
	ScanKeyEntryInitialize(&keys->keys[keys->count++], 0, (AttrNumber) (at + 1), strategy,
						   InvalidOid, key->collation, key->operators[strategy - 1], value);
}

/* Add a condition on the next key.  The value has that column's base type. */
void
scan_keys_add(ScanKeys *keys, StrategyNumber strategy, Datum value)
{
	add_condition(keys, keys->count, strategy, value);
}

/* Add a second condition on the last key, for the other end of a range.  None may follow. */
void
scan_keys_add_limit(ScanKeys *keys, StrategyNumber strategy, Datum value)
{
	add_condition(keys, keys->count - 1, strategy, value);
}

/* Add the condition that the next key is NULL, or is not. */
void
scan_keys_add_null_test(ScanKeys *keys, bool is_null)
{
	int at = keys->count++;

	Assert(at < keys->path->nkeys);
	ScanKeyEntryInitialize(
		&keys->keys[at], SK_ISNULL | (is_null ? SK_SEARCHNULL : SK_SEARCHNOTNULL),
		(AttrNumber) (at + 1), InvalidStrategy, InvalidOid, InvalidOid, InvalidOid, (Datum) 0);
}

/* If the index stores all that an entry needs, read the entries from there. */
static void
try_index_only(RowScan *scan, const IndexPath *path)
{
	AttrNumber columns[NUM_COLUMN_KINDS] = {0};

	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
	{
		if (scan->columns[kind] == InvalidAttrNumber ||
			(kind == COLUMN_EXCLUDE && path->omits_excluded) ||
			(kind >= COLUMN_CONDITION && path->meets_condition))
			continue;
		columns[kind] = path->columns[kind];
		if (columns[kind] == InvalidAttrNumber)
			return;

		/* An index stores a value of type name as a C string. */
		if (kind >= COLUMN_CONDITION &&
			TupleDescAttr(RelationGetDescr(scan->index), columns[kind] - 1)->atttypid !=
				TupleDescAttr(RelationGetDescr(scan->table), scan->columns[kind] - 1)->atttypid)
			return;
	}
	memcpy(scan->columns, columns, sizeof(columns));
	scan->index_scan->xs_want_itup = true;
	scan->index_tuple = MakeSingleTupleTableSlot(RelationGetDescr(scan->index), &TTSOpsVirtual);
}

/* Only a scan under the statement's own snapshot counts as a read for SERIALIZABLE. */
static bool
is_statement_snapshot(Snapshot snapshot)
{
	return ActiveSnapshotSet() && snapshot == GetActiveSnapshot();
}

/*
 * Begin to read a table of a locked set: along an index if "keys" are given.
 * If that index does not serve the snapshot, all rows come, in no order.
 * From a table with one board, the rows come with empty labels.
 */
void
scan_begin(RowScan *scan, const TableSet *set, const Table *table, Snapshot snapshot,
		   const ScanKeys *keys, ScanDirection direction)
{
	*scan = (RowScan){.set = set,
					  .home = CurrentMemoryContext,
					  .snapshot = snapshot,
					  .test_each = IsolationIsSerializable() && !is_statement_snapshot(snapshot),
					  .one_board = table->one_board,
					  .direction = direction,
					  .table = table_open(table->relid, NoLock),
					  .visibility_map = InvalidBuffer};
	memcpy(scan->columns, table->columns, sizeof(scan->columns));
	if (table->one_board)
		memset(&scan->columns[COLUMN_BOARD], 0, MAX_BOARD_COLUMNS * sizeof(AttrNumber));
	scan->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank row", ALLOCSET_DEFAULT_SIZES);
	scan->tuple = table_slot_create(scan->table, NULL);
	if (scan->test_each)
		snapshot = SnapshotAny;
	if (keys == NULL || !index_serves(keys->path, scan->snapshot))
	{
		scan->table_scan = table_beginscan(scan->table, snapshot, 0, NULL);
		return;
	}
	scan->index = index_open(keys->path->oid, AccessShareLock);
	scan->index_scan = compat_index_beginscan(scan->table, scan->index, snapshot, keys->count);
	if (!scan->test_each && keys->path->columns[COLUMN_SCORE] != InvalidAttrNumber)
		try_index_only(scan, keys->path);
	scan_restart(scan, keys);
}

/* Start a scan along an index again, with other values in the same conditions. */
void
scan_restart(RowScan *scan, const ScanKeys *keys)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->home);

	index_rescan(scan->index_scan, unconstify(ScanKeyData *, &keys->keys[0]), keys->count, NULL, 0);
	MemoryContextSwitchTo(caller);
}

/* Return the next index entry whose row is visible, as an index-only scan does. */
static TupleTableSlot *
next_from_index(RowScan *scan)
{
	IndexScanDesc rows = scan->index_scan;
	ItemPointer row;

	while ((row = index_getnext_tid(rows, scan->direction)) != NULL)
	{
		BlockNumber page = ItemPointerGetBlockNumber(row);
		bool all_visible = VM_ALL_VISIBLE(scan->table, page, &scan->visibility_map);

		/* A DELETE does not touch the index, so only a lock in the heap can conflict with it. */
		if (all_visible)
			PredicateLockPage(scan->table, page, scan->snapshot);
		if (all_visible || index_fetch_heap(rows, scan->tuple))
		{
			ExecClearTuple(scan->index_tuple);
			index_deform_tuple(rows->xs_itup, rows->xs_itupdesc, scan->index_tuple->tts_values,
							   scan->index_tuple->tts_isnull);
			return ExecStoreVirtualTuple(scan->index_tuple);
		}
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* Do what a long scan must do now and then. */
static pg_noinline void
poll(RowScan *scan)
{
	CHECK_FOR_INTERRUPTS();
	if (scan->progress != NULL)
		pg_atomic_fetch_add_u64(scan->progress, ROWS_BETWEEN_POLLS);
	if (scan_poll_hook != NULL)
		scan_poll_hook(scan->set);
}

/* Return the next row that the snapshot sees, or NULL at the end. */
TupleTableSlot *
scan_next_tuple(RowScan *scan)
{
	if (!scan->row_context->isReset)
		MemoryContextReset(scan->row_context);
	do
	{
		if (unlikely(++scan->rows % ROWS_BETWEEN_POLLS == 0))
			poll(scan);
		if (scan->index_tuple != NULL)
			return next_from_index(scan);
		if (scan->table_scan != NULL
				? !table_scan_getnextslot(scan->table_scan, ForwardScanDirection, scan->tuple)
				: !index_getnext_slot(scan->index_scan, scan->direction, scan->tuple))
			return NULL;
	} while (scan->test_each &&
			 !table_tuple_satisfies_snapshot(scan->table, scan->tuple, scan->snapshot));
	return scan->tuple;
}

/* Read the next entry of one board, or return false at the end.  It lasts until the next call. */
bool
scan_next_entry(RowScan *scan, Label label, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->home);
	TupleTableSlot *tuple;
	bool found = false;

	while (!found && (tuple = scan_next_tuple(scan)) != NULL)
	{
		MemoryContextSwitchTo(scan->row_context);
		found = definition_read_row(&scan->set->metric->definition, scan->columns, tuple, row) &&
				(scan->one_board || label_equal(row->label, label));
		MemoryContextSwitchTo(scan->home);
	}
	MemoryContextSwitchTo(caller);
	return found;
}

/* End a scan.  The table stays locked. */
void
scan_end(RowScan *scan)
{
	if (BufferIsValid(scan->visibility_map))
		ReleaseBuffer(scan->visibility_map);
	if (scan->index_tuple != NULL)
		ExecDropSingleTupleTableSlot(scan->index_tuple);
	ExecDropSingleTupleTableSlot(scan->tuple);
	if (scan->table_scan != NULL)
		table_endscan(scan->table_scan);
	else
	{
		index_endscan(scan->index_scan);
		index_close(scan->index, AccessShareLock);
	}
	table_close(scan->table, NoLock);
	MemoryContextDelete(scan->row_context);
}
