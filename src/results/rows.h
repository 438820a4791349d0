/*-------------------------------------------------------------------------
 *
 * rows.h
 *	  Writing final ranks to a new result table, or to an existing one.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESULTS_ROWS_H
#define APPROX_RANK_RESULTS_ROWS_H

#include "results/query.h"
#include "results/table.h"

extern uint64 finalize_rows_create(const ResultTable *table, FinalQuery *query);
extern uint64 finalize_rows_replace(const ResultTable *table, FinalQuery *query, bool append);

#endif
