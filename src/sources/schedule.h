/*-------------------------------------------------------------------------
 *
 * schedule.h
 *	  Which boards to publish, and when.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCHEDULE_H
#define APPROX_RANK_SCHEDULE_H

#include "read/all_boards.h"

/* What one transaction of the publisher is to write */
typedef struct Round
{
	List *boards;		   /* LabelledBoard */
	bool lists_all;		   /* some board may be gone, so "labels" has all that are left */
	List *labels;		   /* Label */
	TimestampTz as_of;	   /* of these boards */
	TimestampTz all_as_of; /* of all the others, once these are written */
	bool catches_up;	   /* the head is out of date even if no board is */
	int32 board_count;
	int64 entries;
} Round;

extern bool schedule_is_on(void);

/* With the slot's lock */
extern bool schedule_has_work(const SharedMetric *shared);
extern bool schedule_is_due(const SharedMetric *shared, TimestampTz now);
extern bool schedule_take_round(SharedMetric *shared, bool everything, Round *round);

extern void schedule_pay(uint64 wal_bytes);

#endif
