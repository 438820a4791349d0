/*-------------------------------------------------------------------------
 *
 * lock_stats.c
 *	  Counting and timing a metric's locks, in a build made for the benchmark.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "portability/instr_time.h"
#include "storage/ipc.h"

#include "shared/lock_stats.h"

#ifdef APPROX_RANK_LOCK_STATS

typedef struct LockStats
{
	bool exclusive; /* the present hold */
	instr_time since;
	int64 count[2]; /* shared, then exclusive */
	instr_time held[2];
} LockStats;

static LockStats stats[STATS_BOARDS + 1];

static void
log_totals(int code, Datum unused)
{
	for (int lock = STATS_QUEUE; lock <= STATS_BOARDS; lock++)
		for (int exclusive = 0; exclusive <= 1; exclusive++)
			elog(LOG, "approx_rank lock stats: lock=%s mode=%s count=%lld nanoseconds=%.0f",
				 lock == STATS_QUEUE ? "queue" : "boards", exclusive ? "exclusive" : "shared",
				 (long long) stats[lock].count[exclusive],
				 INSTR_TIME_GET_DOUBLE(stats[lock].held[exclusive]) * 1e9);
}

void
lock_stats_acquired(StatsLock lock, LWLockMode mode)
{
	static bool registered;

	if (!registered)
		on_proc_exit(log_totals, (Datum) 0);
	registered = true;
	stats[lock].exclusive = mode == LW_EXCLUSIVE;
	stats[lock].count[mode == LW_EXCLUSIVE]++;
	INSTR_TIME_SET_CURRENT(stats[lock].since);
}

void
lock_stats_releasing(StatsLock lock)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_ACCUM_DIFF(stats[lock].held[stats[lock].exclusive], now, stats[lock].since);
}

#endif
