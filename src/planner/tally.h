/*-------------------------------------------------------------------------
 *
 * tally.h
 *	  Counting a board's entries in a range of keys, along the index on the score.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TALLY_H
#define APPROX_RANK_TALLY_H

#include "metric/tables.h"
#include "planner/key_range.h"

/* Where to count */
typedef struct Tally
{
	const TableSet *tables;
	Label label;
	Snapshot snapshot;
	bool ids_present; /* no row lacks an id */
} Tally;

extern bool tally_has_index(const TableSet *tables, const Table *table);
extern bool tally_is_indexed(const Tally *tally);
extern int64 tally_entries(const Tally *tally, KeyRange range);

#endif
