/*-------------------------------------------------------------------------
 *
 * job.h
 *	  One metric's share of a build: which boards it wants, and installing them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_JOB_H
#define APPROX_RANK_JOB_H

#include "lib/bloomfilter.h"
#include "storage/lock.h"

#include "builder/swap.h"

typedef enum BuildGoal
{
	GOAL_SERVE,	 /* what readers would have to wait for */
	GOAL_UPKEEP, /* that, and the refits and refills that are wanted */
	GOAL_REBUILD /* every board */
} BuildGoal;

typedef struct BuildJob
{
	TableSet *tables;
	Scope scope;
	BuildGoal goal;
	const Label *label; /* the board that was asked for, if any */

	BuildReason reason;
	SwapResult result; /* for that board, or else the worst for any */
	Size needed;	   /* if that is SWAP_TOO_LARGE */
	bool refills;	   /* it reads only the best entries, along an index */

	LOCKTAG lock; /* see build_lock.c */
	bool locked;
	Swap swap;
	ScanTarget target;

	/* private to job.c */
	bool every_board;	  /* it collects all boards in scope, not just the wanted ones */
	bool whole;			  /* and the scope is the whole table */
	List *unseen;		  /* Label: the wanted ones, unless every_board */
	bloom_filter *seen;	  /* with every_board, the labels of which the scan found rows */
	bool label_seen;	  /* it found rows of the board that was asked for */
	bool memory_full;	  /* a board found no room, so only those that may evict are still tried */
	bool incomplete;	  /* a board with rows was left out of the directory */
	uint64 invalidations; /* the metric's count when the job began */
	uint64 losses;		  /* and the directory's */
	TimestampTz started_at;
} BuildJob;

/* Has job_begin() returned true, and job_end() not been called since? */
static inline bool
job_is_running(const BuildJob *job)
{
	return job->swap.replay.shared != NULL;
}

extern BuildJob *job_create(TableSet *tables, const Label *label, BuildGoal goal);
extern bool job_is_needed(const Metric *metric, const Label *label);
extern bool job_begin(BuildJob *job);
extern void job_prepare(BuildJob *job, Size memory, Snapshot snapshot);
extern void job_refill(BuildJob *job);
extern void job_install(BuildJob *job);
extern void job_finish(BuildJob *job);
extern void job_end(BuildJob *job);
extern bool job_would_fail_again(const SharedMetric *shared, Label label);

#endif
