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
extern void recent_add(Slot *slot, const Change *changes, Size length);
extern Change *recent_undo(const Slot *slot, Label label, uint64 moment, Size *length);
extern void recent_expire(Slot *slot, TimestampTz now);

#endif
