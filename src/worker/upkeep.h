/*-------------------------------------------------------------------------
 *
 * upkeep.h
 *	  When a worker should build a metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_UPKEEP_H
#define APPROX_RANK_UPKEEP_H

#include "shared/shared_metric.h"

/* Is "now" less than "span" after "since"?  Not if the clock was set back. */
static inline bool
upkeep_within(TimestampTz since, int64 span, TimestampTz now)
{
	return now >= since && now - since < span;
}

/* With the slot's lock */
extern void upkeep_inspect(SharedMetric *shared, bool shared_out, bool all);
extern bool upkeep_is_due(const SharedMetric *shared, TimestampTz now);

/* In a transaction of their own */
extern bool upkeep_run(MetricKey key);
extern void upkeep_enrol_metrics(void);

/* After an error in upkeep_run() */
extern void upkeep_note_error(MetricKey key, const char *message);

#endif
