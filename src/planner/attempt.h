/*-------------------------------------------------------------------------
 *
 * attempt.h
 *	  One try at serving a query from a metric, and why it failed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ATTEMPT_H
#define APPROX_RANK_ATTEMPT_H

#include "nodes/params.h"

#include "metric/metric.h"

/* Why a query is not served, in whole sentences */
typedef struct Refusal
{
	const char *why;
	const char *hint; /* may be NULL */
} Refusal;

typedef struct Attempt
{
	Metric *metric;
	ParamListInfo parameters; /* NULL for a generic plan */
	bool feeds_cursor;		  /* the query's rows are a cursor's, one for one */
	int merged_levels;		  /* into how many outer queries the planner may merge the query */
	Index item;				  /* for a player's rank: the window's place in the range table */
	Refusal refusal;
} Attempt;

/* Note why an attempt fails, and return false. */
static inline bool
refuse(Attempt *attempt, const char *why, const char *hint)
{
	attempt->refusal = (Refusal){.why = why, .hint = hint};
	return false;
}

extern void refusal_report(const char *metric, Refusal refusal);
extern Refusal refusal_no_index(const Definition *definition);
extern const char *refusal_column(const Definition *definition, ColumnKind kind);
extern Node *attempt_fold(const Attempt *attempt, Node *expression);

#endif
