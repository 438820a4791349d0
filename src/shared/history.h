/*-------------------------------------------------------------------------
 *
 * history.h
 *	  A metric's latest settled changes, for builds and for statements.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_HISTORY_H
#define APPROX_RANK_HISTORY_H

#include "shared/shared_metric.h"

/* With the boards lock, exclusive */
extern void history_begin_commit(SharedMetric *shared, uint64 full_xid, Size length);
extern void history_add(SharedMetric *shared, const Change *change);
extern void history_add_note(SharedMetric *shared, const Board *board, const Change *addition);
extern int history_hold(SharedMetric *shared);
extern void history_let_go(SharedMetric *shared, int hold);
extern void history_expire(SharedMetric *shared, TimestampTz now);
extern void history_free(SharedMetric *shared);

/* With the boards lock in either mode */
extern const char *history_since(const SharedMetric *shared, uint64 position);

#endif
