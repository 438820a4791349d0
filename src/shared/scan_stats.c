/*-------------------------------------------------------------------------
 *
 * scan_stats.c
 *	  Telling admins that reads scan the table, for lack of a shared board.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "shared/registry.h"
#include "shared/scan_stats.h"
#include "util/clock.h"

/* A metric gets at most one line in the log in this time. */
#define LOG_INTERVAL USECS_PER_MINUTE

static const struct
{
	const char *name;
	const char *hint;
} causes[] = {
	[SCAN_NO_ROOM] = {"no room in approx_rank.max_memory",
					  "Raise approx_rank.max_memory and reload, or close long-running cursors."},
	[SCAN_OVERTAKEN] = {"bulk changes or DDL keep invalidating the board",
						"Make such changes less often, or set approx_rank.stale_reads."},
	[SCAN_OLD_SNAPSHOT] = {"the statement's snapshot is older than the history",
						   "Have a long statement read its boards early, or split it."},
	[SCAN_DETACHING] = {
		"a partition is being detached on the primary",
		"If that was interrupted, run ALTER TABLE ... DETACH PARTITION ... FINALIZE there."}};

const char *
scan_cause_name(ScanCause cause)
{
	return causes[cause].name;
}

/* Count a read that is about to scan the table, and log that now and then. */
void
scan_stats_note(MetricKey key, const char *metric, ScanCause cause)
{
	TimestampTz now = GetCurrentTimestamp();
	SharedMetric *shared = registry_lock(key);
	ScanStats *stats;
	bool logs;

	if (shared == NULL)
		return;
	stats = &shared->scans;
	logs = !clock_within(stats->logged_at, LOG_INTERVAL, now);
	stats->count++;
	stats->last_at = now;
	stats->cause = cause;
	if (cause != SCAN_OLD_SNAPSHOT)
		stats->lacked_board_at = now;
	if (logs)
		stats->logged_at = now;
	shared_unlock(shared);
	if (logs)
		ereport(LOG,
				errmsg("approx_rank is serving metric \"%s\" by scanning its table: %s", metric,
					   causes[cause].name),
				errhint("%s", causes[cause].hint));
}
