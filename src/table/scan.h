/*-------------------------------------------------------------------------
 *
 * scan.h
 *	  Reading one table's rows, straight through or along an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCAN_H
#define APPROX_RANK_SCAN_H

#include "access/genam.h"
#include "access/relscan.h"
#include "access/skey.h"

#include "metric/tables.h"

/* Conditions on an index's leading keys, in their order */
typedef struct ScanKeys
{
	const IndexPath *path;
	int count;
	ScanKeyData keys[MAX_PATH_KEYS];
} ScanKeys;

typedef struct RowScan
{
	AttrNumber columns[NUM_COLUMN_KINDS]; /* as numbered in the tuples that it returns */
	const TableSet *set;
	MemoryContext row_context; /* emptied before each tuple */

	/* private to scan.c */
	MemoryContext home; /* where it began; an index may allocate more as it goes */
	Snapshot snapshot;
	bool test_each; /* it reads every version, and tests them itself */
	bool one_board;
	ScanDirection direction;
	Relation table;
	Relation index;
	TableScanDesc table_scan;
	IndexScanDesc index_scan;
	TupleTableSlot *tuple;
	TupleTableSlot *index_tuple; /* if the index has every column that is needed */
	Buffer visibility_map;
	uint64 rows;
	pg_atomic_uint64 *progress;
} RowScan;

/* If set, called now and then during a scan.  It may raise an error. */
extern void (*scan_poll_hook)(const TableSet *set);

extern void scan_keys_begin(ScanKeys *keys, const IndexPath *path, const KnownValues *known,
							int count);
extern void scan_keys_add(ScanKeys *keys, StrategyNumber strategy, Datum value);
extern void scan_keys_add_limit(ScanKeys *keys, StrategyNumber strategy, Datum value);
extern void scan_keys_add_null_test(ScanKeys *keys, bool is_null);

extern void scan_begin(RowScan *scan, const TableSet *set, const Table *table, Snapshot snapshot,
					   const ScanKeys *keys, ScanDirection direction);
extern void scan_restart(RowScan *scan, const ScanKeys *keys);
extern TupleTableSlot *scan_next_tuple(RowScan *scan);
extern bool scan_next_entry(RowScan *scan, Label label, Row *row);
extern void scan_end(RowScan *scan);

#endif
