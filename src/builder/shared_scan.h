/*-------------------------------------------------------------------------
 *
 * shared_scan.h
 *	  One scan of a table that builds the boards of one or several of its metrics.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHARED_SCAN_H
#define APPROX_RANK_SHARED_SCAN_H

#include "builder/job.h"

#define MAX_JOBS 64

typedef struct SharedScan
{
	int count;
	BuildJob *jobs[MAX_JOBS]; /* the first is for the metric that was asked for */
	bool involves_others;	  /* so an error need not be that metric's */
} SharedScan;

extern void shared_scan_add_others(SharedScan *scan);
extern void shared_scan_run(SharedScan *scan, Snapshot snapshot);
extern void shared_scan_note_failure(const SharedScan *scan);

#endif
