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
#include "sources/backlog.h"
#include "util/map.h"

/* What the head row says of the whole metric */
typedef struct Totals
{
	int32 boards;
	int64 entries;
} Totals;

typedef struct OwnRows
{
	/* Only for the transaction that plans the changes */
	const Metric *metric;
	Map *live_parts; /* if not NULL, those of the boards that were put or kept */

	ImageHeader header;
	ImageRow head; /* as it is to be, after the changes that have been written */
	bool head_exists;
	bool head_matches; /* the stored one is of this definition, so the boards' rows are too */
	Backlog backlog;
	int64 former_rows; /* so many changes, at the backlog's end, delete a former name's rows */

	/* Set by the caller, for the head row once all changes are written */
	TimestampTz as_of;
	bool head_is_due; /* write it even if no board has changed */
	bool has_totals;  /* if not, they are those of the stored boards */
	Totals totals;
} OwnRows;

extern void own_rows_lock(const char *metric);
extern void own_rows_open(OwnRows *rows, const Metric *metric);

/* Planning: these write nothing, and go in the transaction that opened the rows. */
extern void own_rows_put_board(OwnRows *rows, Label label, const Board *board, TimestampTz as_of);
extern void own_rows_keep(OwnRows *rows, Label label);
extern void own_rows_drop_others(OwnRows *rows);

/* Writing, in that transaction and later ones */
extern int64 own_rows_write_piece(OwnRows *rows, int max_rows, int64 max_wal);

#endif
