/*-------------------------------------------------------------------------
 *
 * shapes.h
 *	  The three shapes of query that a metric serves.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHAPES_H
#define APPROX_RANK_SHAPES_H

#include "planner/match.h"

/* Each rewrites the query in place and returns true, or leaves it alone and says why. */
extern bool shape_count(Attempt *attempt, Query *query);
extern bool shape_page(Attempt *attempt, Query *query);
extern bool shape_player(Attempt *attempt, Query *query);

extern Query *player_subquery(const Query *query, Index item);

#endif
