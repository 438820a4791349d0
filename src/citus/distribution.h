/*-------------------------------------------------------------------------
 *
 * distribution.h
 *	  Which shards hold a metric's boards, and how a query reaches each.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_DISTRIBUTION_H
#define APPROX_RANK_CITUS_DISTRIBUTION_H

#include "executor/spi.h"

#include "citus/catalogs.h"
#include "metric/metric.h"

/* Which shards a query is sent to */
typedef enum Route
{
	ROUTE_ALL,
	ROUTE_ONE, /* that of one value of the distribution column */
	ROUTE_SOME /* those of an array of values */
} Route;

/* It lasts as long as its Metric, and is as current. */
typedef struct Distribution
{
	const Metric *metric;
	uint32 shape_hash; /* which each part must have too */
	int nshards;
	Shard *shards;	 /* by their hashes */
	bool replicated; /* some shard is on several nodes */

	/* The distribution column, if a value of it leads to one shard */
	AttrNumber column;
	Oid type; /* its base type */
	Oid collation;

	SPIPlanPtr plans[ROUTE_SOME + 1]; /* made by transport.c */
	MemoryContextCallback free_plans;
} Distribution;

/* The shards that may have a board or an entry: all, or the one that "value" leads to */
typedef struct Target
{
	Distribution *distribution;
	const Shard *shards;
	int nshards;
	bool has_value;
	Datum value;
} Target;

extern Problem distribution_locate(const Metric *metric, bool *elsewhere);
extern Distribution *distribution_of(Metric *metric);
extern Distribution *distribution_for_try(Metric *metric, int try);
extern uint32 distribution_shape_hash(const Definition *definition);
extern bool distribution_keeps_boards_whole(const Distribution *distribution);
extern void distribution_check_ranks(const Distribution *distribution);

extern Target target_of_table(Distribution *distribution);
extern Target target_of_board(Distribution *distribution, Label label);
extern Target target_of_id(Target board, BoardId id);

#endif
