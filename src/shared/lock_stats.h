/*-------------------------------------------------------------------------
 *
 * lock_stats.h
 *	  Counting and timing a metric's locks, in a build made for the benchmark.
 *
 * With -DAPPROX_RANK_LOCK_STATS, each process logs its totals as it exits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOCK_STATS_H
#define APPROX_RANK_LOCK_STATS_H

#include "storage/lwlock.h"

typedef enum StatsLock
{
	STATS_QUEUE,
	STATS_BOARDS
} StatsLock;

#ifdef APPROX_RANK_LOCK_STATS
extern void lock_stats_acquired(StatsLock lock, LWLockMode mode);
extern void lock_stats_releasing(StatsLock lock);
#else
#define lock_stats_acquired(lock, mode) ((void) 0)
#define lock_stats_releasing(lock) ((void) 0)
#endif

#endif
