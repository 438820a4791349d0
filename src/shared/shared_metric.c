/*-------------------------------------------------------------------------
 *
 * shared_metric.c
 *	  Recording what went wrong with a metric.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/timestamp.h"

#include "shared/control.h"
#include "shared/shared_metric.h"

/* Count and log that a board and its table disagreed.  The caller sees to the repair. */
void
shared_count_fault(const SharedMetric *shared, const char *what)
{
	pg_atomic_fetch_add_u64(&control->faults, 1);
	ereport(LOG_SERVER_ONLY,
			errmsg("approx_rank fault in the metric of trigger %u in database %u: %s",
				   metric_key_trigger(shared->key), metric_key_database(shared->key), what),
			errhint("Look for writes that bypass the table's triggers."));
}

/* Count a fault, and keep the boards from being read until they are rebuilt. */
void
shared_condemn(SharedMetric *shared, const char *what)
{
	AssertLockedExclusive(shared);
	if (shared->condemned != 0)
		return;
	shared_count_fault(shared, what);
	shared->condemned = GetCurrentTimestamp();
	shared_note_activity(shared);
}

void
build_stats_set_error(BuildStats *stats, const char *message)
{
	strlcpy(stats->error, message,
			pg_mbcliplen(message, (int) strlen(message), BUILD_ERROR_BYTES - 1) + 1);
}
