/*-------------------------------------------------------------------------
 *
 * source.h
 *	  The one table that a query's rows come from, and the clauses that pick them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SOURCE_H
#define APPROX_RANK_SOURCE_H

#include "planner/attempt.h"
#include "planner/syntax.h"

/*
 * Expressions "over the source" belong to the query's own level, but their Vars name
 * the table's columns, with varno 1, however many views lie between.
 */
typedef struct Source
{
	RangeTblEntry *table;
	const Query *owner; /* the query that has "table" in its range table */
	List *clauses;		/* over the source */
	Oid unique_index;	/* if a DISTINCT was passed over: the index that leaves it nothing to do */
} Source;

extern Oid source_first_table(const Query *query);
extern bool source_read(Attempt *attempt, Query *query, Source *source);
extern Node *source_expression(const Query *query, Node *expression);
extern Query *source_select(const Source *source, Node *clause);
extern bool source_has_side_effects(Node *node);

/* unique.c */
extern bool unique_join(const Query *query, const JoinExpr *join);
extern Oid unique_index(Oid relid, const Comparison *equality);

#endif
