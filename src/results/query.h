/*-------------------------------------------------------------------------
 *
 * query.h
 *	  The window query that gives final ranks and places.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESULTS_QUERY_H
#define APPROX_RANK_RESULTS_QUERY_H

#include "metric/definition.h"
#include "util/sql.h"

typedef struct FinalQuery
{
	/* Set by the caller */
	const Definition *definition;
	Oid source;			   /* the metric's table, or a relation with its columns; locked */
	const char *tie_break; /* a column of the source, or NULL for the metric's */
	bool in_shards;		   /* the metric's rows are, so the query goes to other servers */
	bool one_board;
	const Label *label; /* of that one board; NULL if there can be no such board */

	/* Set by finalize_query_build() */
	const char *text;
	SqlArguments arguments;
} FinalQuery;

extern void finalize_query_build(FinalQuery *query);
extern SqlSession finalize_query_connect(const FinalQuery *query);
extern void finalize_query_check_rights(FinalQuery *query);
extern const char *finalize_board_column(const Definition *definition, int field);

#endif
