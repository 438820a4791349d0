/*-------------------------------------------------------------------------
 *
 * match.h
 *	  Showing that a query's rows are one board's entries, within a range of scores.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_MATCH_H
#define APPROX_RANK_MATCH_H

#include "planner/question.h"
#include "planner/source.h"

typedef struct Match
{
	Attempt *attempt;
	Query *query;
	const Definition *definition;
	Source source;
	Draft draft;
	Node *score;	  /* the column, over the source */
	List *rest;		  /* the clauses that name neither the board nor a bound */
	Node *tie;		  /* for a count: picks the rows beyond the bounds that count too; or NULL */
	bool null_scores; /* there may also be rows that lack only a score to be entries */
} Match;

/* match.c */
extern bool match_begin(Match *match, Attempt *attempt, Query *query, QuestionKind kind);
extern bool match_clauses(Match *match);
extern bool match_exact_scores(Match *match);
extern bool match_repeatable(Match *match);
extern bool match_index(Match *match);
extern int match_board_field(const Definition *definition, Node *expression);

/* proof.c */
extern bool proof_rows_are_entries(Match *match);

#endif
