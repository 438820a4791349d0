/*-------------------------------------------------------------------------
 *
 * build.h
 *	  Building a metric's shared boards while writers go on.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BUILD_H
#define APPROX_RANK_BUILD_H

#include "metric/metric.h"

/* A shared build can be overtaken; nobody tries more often than this. */
#define MAX_BUILD_TRIES 3

typedef enum BuildGoal
{
	GOAL_SERVE,	 /* only if there is no usable board */
	GOAL_UPKEEP, /* whatever the slot needs */
	GOAL_REBUILD /* in any case */
} BuildGoal;

typedef enum BuildOutcome
{
	BUILD_DONE,
	BUILD_OVERTAKEN, /* a commit that we could not follow came in between */
	BUILD_BLOCKED,	 /* it would have had to wait for a table */
	BUILD_FAILED
} BuildOutcome;

typedef struct BuildRequest
{
	BuildGoal goal;
	const Label *label; /* GOAL_SERVE: this board must not be short either */
	bool wait;			/* for table locks */
	BuildReason reason; /* out: why it built */
	Problem problem;	/* out: why it failed */
} BuildRequest;

extern BuildOutcome build_shared(Metric *metric, BuildRequest *request);
extern bool build_can_share(const Metric *metric);
extern bool build_is_ready(const Metric *metric);
extern bool build_would_fail_again(const SharedMetric *shared);
extern Problem build_problem(const Metric *metric, DirectoryResult result);
extern const char *build_reason_name(BuildReason reason);

#endif
