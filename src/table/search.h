/*-------------------------------------------------------------------------
 *
 * search.h
 *	  Finding entries in the table: by id, or beside a point in the list.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SEARCH_H
#define APPROX_RANK_SEARCH_H

#include "table/nearest.h"
#include "table/scan.h"
#include "metric/tables.h"

extern bool search_by_id(const TableSet *set, Label label, BoardId id, Snapshot snapshot,
						 BoardEntry *entry);
extern bool search_begin_ids(RowScan *scan, const TableSet *set, Snapshot snapshot);
extern bool search_next_id(RowScan *scan, Label label, BoardId id, BoardEntry *entry);
extern bool search_is_indexed(const Table *table);
extern bool search_stops_in_ties(const TableSet *set, Snapshot snapshot);
extern void search_sides(const TableSet *set, Label label, Snapshot snapshot, Nearest *sides,
						 int count);

#endif
