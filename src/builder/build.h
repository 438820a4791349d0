/*-------------------------------------------------------------------------
 *
 * build.h
 *	  Building boards in shared memory while writers go on.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BUILD_H
#define APPROX_RANK_BUILD_H

#include "builder/job.h"

typedef enum BuildOutcome
{
	BUILD_DONE,		  /* or there was nothing to do */
	BUILD_OVERTAKEN,  /* commits that could not be followed kept coming in between */
	BUILD_PRIVATE,	  /* only this transaction can see the table as it now is */
	BUILD_UNFOLLOWED, /* a standby could not keep the boards current */
	BUILD_NO_ROOM,	  /* the board would fit, but readers and other builds hold the memory */
	BUILD_BLOCKED,	  /* it would have had to wait for a table */
	BUILD_FAILED
} BuildOutcome;

typedef struct BuildRequest
{
	BuildGoal goal;
	const Label *label;		 /* the board that is wanted; NULL for all that the goal wants */
	bool wait;				 /* for the tables' locks */
	BuildReason reason;		 /* out: why it built */
	Problem problem;		 /* out: why it failed */
	bool failed_with_others; /* out: it raised an error, which may be another metric's */
} BuildRequest;

extern BuildOutcome build_shared(Metric *metric, BuildRequest *request);
extern void build_ask_worker(const Metric *metric, Label label);
extern bool build_can_share(const Metric *metric);
extern bool build_can_follow(const TableSet *tables);
extern bool build_is_pending(const Metric *metric);
extern Problem build_size_problem(const Metric *metric, Size needed);
extern const char *build_reason_name(BuildReason reason);

#endif
