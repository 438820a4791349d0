/*-------------------------------------------------------------------------
 *
 * rows.h
 *	  Forming result rows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ROWS_H
#define APPROX_RANK_ROWS_H

#include "funcapi.h"

#define MAX_RESULT_COLUMNS 24

/* Filled from the left; what is not filled is NULL. */
typedef struct ResultRow
{
	int count;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
} ResultRow;

static inline void
row_add_if(ResultRow *row, bool known, Datum value)
{
	row->values[row->count] = value;
	row->nulls[row->count++] = !known;
}

static inline void
row_add(ResultRow *row, Datum value)
{
	row_add_if(row, true, value);
}

extern void row_add_text(ResultRow *row, const char *string);
extern Datum row_return(FunctionCallInfo fcinfo, ResultRow *row);

/* For set-returning functions; rows_put() empties the row again. */
extern void rows_begin(FunctionCallInfo fcinfo);
extern void rows_put(FunctionCallInfo fcinfo, ResultRow *row);

#endif
