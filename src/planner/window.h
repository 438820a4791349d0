/*-------------------------------------------------------------------------
 *
 * window.h
 *	  A query's order and windows, where the rows above a score are skipped.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WINDOW_H
#define APPROX_RANK_WINDOW_H

#include "planner/match.h"

/* What a query's ORDER BY clauses have in common */
typedef struct Ordering
{
	Node *score; /* their first key, as the query spells it; NULL if none was seen yet */
	bool nulls_first;
	bool nulls_differ; /* some have NULLS FIRST, and some NULLS LAST */
	bool reads_ties;   /* some window's result depends on the other rows of a tie */
} Ordering;

extern bool window_take_order(Match *match, const Query *query, List *keys, Ordering *ordering);
extern bool window_take_all(Match *match, const Query *query, Ordering *ordering);
extern bool window_finish(Match *match, const Ordering *ordering);
extern bool window_all_partitioned_by(const Query *query, const TargetEntry *output);
extern void window_shift(Query *query, const Draft *draft, Index levels_up);

#endif
