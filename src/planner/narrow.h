/*-------------------------------------------------------------------------
 *
 * narrow.h
 *	  Letting a query read only the range of scores that a board gives it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NARROW_H
#define APPROX_RANK_NARROW_H

#include "planner/question.h"

extern void narrow_query(Query *query, const Draft *draft, Node *score, Node *clause);

#endif
