/*-------------------------------------------------------------------------
 *
 * scope.c
 *	  Which boards one scan serves, and the scan that collects them.
 *
 * Where indexes lead to a board's rows, only those are read.  Where a table has to
 * be read through, the scan serves every board that lies wholly in the same tables.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "builder/scope.h"
#include "table/scan.h"

#define ROWS_BETWEEN_POLLS 1024

/* Return the fields that pick a table's rows: those of its best index, if that is worth using. */
static uint32
indexed_fields(const Table *table)
{
	const IndexPath *path = &table->indexes.by_board;
	uint32 fields = 0;

	for (int i = 0; i < path->prefix; i++)
		fields |= 1U << (path->keys[i].kind - COLUMN_BOARD);
	return fields;
}

/* Choose the scope for one board, or without "label" for all, given the tables locked for it. */
Scope
scope_choose(const TableSet *set, const Label *label)
{
	Scope scope = {.type = set->metric->definition.label_type};
	ListCell *cell;

	if (label == NULL)
		return scope;
	scope.label = *label;
	scope.fields = set->pruned_by >> COLUMN_BOARD;
	foreach(cell, set->leaves)
		scope.fields |= indexed_fields(lfirst(cell));
	return scope;
}

/*
 * If the scan has to read through partitions that hold other boards whole, take
 * those in too.  Otherwise each of them would cost the same scan again.
 */
void
scope_widen(Scope *scope, const TableSet *set)
{
	ListCell *cell;

	if (!set->shared_leaf || set->splits_boards || set->leaves == NIL)
		return;
	foreach(cell, set->leaves)
		if (OidIsValid(((const Table *) lfirst(cell))->indexes.by_board.oid))
			return;
	scope->fields = 0;
	scope->partition = ((const Table *) linitial(set->leaves))->relid;
}

/* Could the scan serve this board?  In a widened scope, it does only if it finds a row of it. */
bool
scope_contains(const Scope *scope, Label label)
{
	if (scope_is_one_board(scope))
		return label_equal(label, scope->label);
	for (int field = 0; (scope->fields >> field) != 0; field++)
		if ((scope->fields & (1U << field)) != 0 &&
			!value_equal(label_field(&scope->type, label, field),
						 label_field(&scope->type, scope->label, field)))
			return false;
	return true;
}

/* Return a number that equal scopes of a metric share. */
uint32
scope_hash(const Scope *scope)
{
	uint32 hash = scope->partition;

	for (int field = 0; field < scope->type.nfields; field++)
		if ((scope->fields & (1U << field)) != 0)
		{
			BoardId value = label_field(&scope->type, scope->label, field);

			hash = hash_combine(hash, label_hash((Label){value.bytes, value.length}) ^
										  murmurhash32((uint32) value.number));
		}
	return hash;
}

/*
 * Pass a row's entry, if it has one in scope, to a target.  With "one_board", the
 * table holds only the scope's board.
 */
static inline void
collect_row(const Scope *scope, const ScanTarget *target, const AttrNumber *columns, bool one_board,
			const RowScan *scan, TupleTableSlot *tuple)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->row_context);
	Row row;
	bool wanted = definition_read_row(&target->tables->metric->definition, columns, tuple, &row);

	MemoryContextSwitchTo(caller);
	if (!wanted)
		return;
	if (one_board)
		row.label = scope->label;
	else if ((!scope_is_everything(scope) && !scope_contains(scope, row.label)) ||
			 (target->only != NULL && map_get(target->only, 0, row.label) == NULL))
		return;
	collector_add(target->collector, row.label, &row.entry);
}

/* Scan one partition, or the table if it has none. */
static void
scan_leaf(const Scope *scope, const ScanTargets *all, int leaf, Snapshot snapshot,
		  pg_atomic_uint64 *progress)
{
	const ScanTarget *first = all->targets[0];
	const TableSet *set = first->tables;
	const Table *table = list_nth(set->leaves, leaf);
	const IndexPath *path = &table->indexes.by_board;
	bool by_index = !scope_is_everything(scope) && !table->one_board && OidIsValid(path->oid);
	TupleTableSlot *tuple;
	ScanKeys keys;
	RowScan scan;

	if (by_index)
		scan_keys_begin(&keys, path, &set->known, path->prefix);
	scan_begin(&scan, set, table, snapshot, by_index ? &keys : NULL, ForwardScanDirection);
	scan.progress = progress;
	for (uint64 rows = 0; (tuple = scan_next_tuple(&scan)) != NULL; rows++)
	{
		if (rows % ROWS_BETWEEN_POLLS == 0 && all->poll != NULL)
			all->poll(all->state);
		if (first->collector != NULL)
			collect_row(scope, first, scan.columns, table->one_board, &scan, tuple);
		for (int i = 1; i < all->count; i++)
		{
			const ScanTarget *other = all->targets[i];
			const Table *its_table = list_nth(other->tables->leaves, leaf);

			if (other->collector != NULL)
				collect_row(scope, other, its_table->columns, false, &scan, tuple);
		}
	}
	scan_end(&scan);
}

/* Pass the entries in scope to each target's collector, and add the rows read to *progress. */
void
scope_scan_several(const Scope *scope, const ScanTargets *all, Snapshot snapshot,
				   pg_atomic_uint64 *progress)
{
	Assert(all->count == 1 || scope_is_everything(scope));
	for (int leaf = 0; leaf < list_length(all->targets[0]->tables->leaves); leaf++)
		scan_leaf(scope, all, leaf, snapshot, progress);
}

/* Pass the entries in scope to one target's collector. */
void
scope_scan(const Scope *scope, ScanTarget *target, Snapshot snapshot)
{
	scope_scan_several(scope, &(ScanTargets){.targets = &target, .count = 1}, snapshot, NULL);
}
