/*-------------------------------------------------------------------------
 *
 * upkeep.h
 *	  When a worker should build a metric's boards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_UPKEEP_H
#define APPROX_RANK_UPKEEP_H

#include "shared/shared_metric.h"

/* With the boards lock */
extern bool upkeep_inspect(SharedMetric *shared, bool published);
extern bool upkeep_is_due(SharedMetric *shared, TimestampTz now);

/* Without any lock, in a transaction */
extern void upkeep_inspect_all(SharedMetric *shared, MetricKey key);
extern bool upkeep_run(MetricKey key);
extern void upkeep_enrol_metrics(void);

/* After an error in a worker's task; without a message, it gave way to DDL. */
extern void upkeep_note_error(MetricKey key, const char *message);

#endif
