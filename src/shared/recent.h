/*-------------------------------------------------------------------------
 *
 * recent.h
 *	  The latest settled changes of a metric with several boards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RECENT_H
#define APPROX_RANK_RECENT_H

#include "shared/shared_metric.h"

/* All with the slot's lock */
extern void recent_add(SharedMetric *shared, const Change *changes, Size length);
extern Change *recent_undo(const SharedMetric *shared, Label label, uint64 moment, Size *length);
extern void recent_expire(SharedMetric *shared, TimestampTz now);

#endif
