/*-------------------------------------------------------------------------
 *
 * clauses.h
 *	  What makes a row an entry, as expressions for the planner's proofs.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CLAUSES_H
#define APPROX_RANK_CLAUSES_H

#include "metric/definition.h"

extern List *condition_clauses(const Definition *definition, const AttrNumber *columns);
extern List *clauses_of_index(HeapTuple index);
extern bool clauses_entries_pass(const Definition *definition, const AttrNumber *columns,
								 const Expr *clause);
extern bool clauses_imply_condition(const Definition *definition, const AttrNumber *columns,
									const List *clauses);
extern bool column_needs_value(const Definition *definition, AttrNumber column);

#endif
