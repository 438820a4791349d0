/*-------------------------------------------------------------------------
 *
 * own_rows.h
 *	  Writing this server's own rows of approx_rank_images, for one metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_OWN_ROWS_H
#define APPROX_RANK_OWN_ROWS_H

#include "metric/metric.h"
#include "sources/store.h"
#include "util/map.h"

typedef struct OwnRows
{
	const Metric *metric;
	ImageHeader header;
	ImageRow head; /* as it is to be */
	bool head_exists;
	bool head_matches; /* the stored one is of this definition, so the boards' rows are too */
	bool head_written;
	ImageRow written; /* the head as it was written */
	bool has_totals;  /* the caller has put the metric's totals in the head */
	int32 added_boards;
	int64 added_entries;
	Map *live_parts; /* if not NULL, those of the boards that were written or kept */
} OwnRows;

extern void own_rows_open(OwnRows *rows, const Metric *metric);

/* These go between store_begin_write() and sql_end(). */
extern void own_rows_write_head(OwnRows *rows);
extern void own_rows_write_board(OwnRows *rows, Label label, const Board *board, TimestampTz as_of);
extern void own_rows_keep(OwnRows *rows, Label label);
extern void own_rows_delete_others(OwnRows *rows);
extern void own_rows_finish(OwnRows *rows);

#endif
