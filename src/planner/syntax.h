/*-------------------------------------------------------------------------
 *
 * syntax.h
 *	  Making and taking apart the nodes of a query.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SYNTAX_H
#define APPROX_RANK_SYNTAX_H

#include "access/stratnum.h"
#include "nodes/parsenodes.h"

/* Two sides of an operator.  Which of them counts as the column is the caller's business. */
typedef struct Comparison
{
	Node *column;
	Node *value;
	Oid operator;
	Oid collation;
	bool commuted; /* the column is on the right */
} Comparison;

extern List *syntax_conjuncts(Node *clause);
extern Node *syntax_unlabelled(Node *expression);
extern bool syntax_is_column(Node *expression, AttrNumber column);
extern bool syntax_comparison(Node *clause, Comparison *comparison);
extern StrategyNumber syntax_strategy(const Comparison *comparison, Oid type);
extern bool syntax_is_bytewise(Oid collation);

extern Node *syntax_bigint(int64 value);
extern Node *syntax_as_type(Node *expression, Oid base_type);
extern Node *syntax_compare(Node *left, StrategyNumber strategy, Node *right, Oid base_type);
extern Node *syntax_bigint_call(Oid function, Node *left, Node *right);
extern Node *syntax_sublink(SubLinkType type, Query *query);
extern void syntax_add_clause(Query *query, Node *clause);
extern void syntax_add_output(Query *query, Node *expression);

extern Query *syntax_select(RangeTblEntry *from);
extern RangeTblRef *syntax_reference(Index item);
extern RangeTblEntry *syntax_subquery(Query *query, const char *name);
extern Node *syntax_count_rows(Query *query);

#endif
