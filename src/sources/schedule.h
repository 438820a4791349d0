/*-------------------------------------------------------------------------
 *
 * schedule.h
 *	  Which boards to publish, and when.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCHEDULE_H
#define APPROX_RANK_SCHEDULE_H

#include "metric/metric.h"
#include "read/local_board.h"

/* The publisher's part of a SharedMetric, under its boards lock */
typedef struct PublisherState
{
	TimestampTz top_at;			   /* when boards with a new top were last taken */
	TimestampTz all_at;			   /* and when the others were */
	TimestampTz served_at;		   /* when its last transaction ended */
	TimestampTz planned_at;		   /* tells the latest plan from earlier ones */
	TimestampTz resting_until;	   /* after a scan of the table */
	TimestampTz waiting_since;	   /* when the oldest unpublished change was noticed, or zero */
	TimestampTz top_waiting_since; /* the same, of changes to top lists */
	TimestampTz paid_until;		   /* its account; see budget.c */
	uint64 no_image;			   /* a fingerprint under which the metric has no image, or zero */
	int64 backlog;				   /* rows that are planned and not yet written */
	int32 pause;				   /* microseconds to wait after served_at, since that one failed */
	uint32 followed_at;			   /* one more than "invalidations" was when it needed no image */
	bool unfinished;			   /* boards were taken, and their rows are not yet committed */
	bool cut_short;				   /* the last round was full, so the next one need not wait */
	bool behind;				   /* the last round left something for later */
	bool recheck;				   /* the source's name may have changed */
	bool bulk;					   /* it needs long work, which is for the bulk publisher */
} PublisherState;

/* A round takes so many boards at most, as other metrics wait while they are written. */
#define ROUND_BOARDS 100

static inline PublisherState *
publisher_state(SharedMetric *shared)
{
	StaticAssertStmt(sizeof(PublisherState) <= sizeof(OpaqueState), "no room for PublisherState");
	return (PublisherState *) &shared->publisher;
}

typedef struct TakenBoard
{
	Label label;
	LocalBoard *local; /* NULL if the board has become empty */
} TakenBoard;

/* The boards that the publisher takes under one hold of the lock */
typedef struct Round
{
	List *boards;		   /* TakenBoard */
	TimestampTz as_of;	   /* of these boards */
	TimestampTz all_as_of; /* of all the others, once these are written */
	bool catches_up;	   /* the head row is out of date even if no board is */
	bool has_totals;	   /* every board is in memory, so these two are the metric's */
	int32 board_count;
	int64 entries;
} Round;

/* How far behind a metric's publishing is */
typedef struct PublishLag
{
	int64 top;	  /* microseconds that the oldest change to a top list has waited */
	int64 all;	  /* the same, of any change */
	int64 boards; /* that wait */
} PublishLag;

extern bool schedule_is_on(void);
extern bool schedule_includes(const Metric *metric);
extern bool schedule_leaves_to_log(const Metric *metric);
extern PublishLag schedule_lag(MetricKey key);

/* With the boards lock */
extern bool schedule_is_followed(SharedMetric *shared);
extern void schedule_note_followed(SharedMetric *shared, uint64 invalidations);
extern bool schedule_has_work(SharedMetric *shared);
extern bool schedule_survey(SharedMetric *shared, TimestampTz now);
extern bool schedule_is_due(SharedMetric *shared, TimestampTz now);
extern bool schedule_is_urgent(SharedMetric *shared, TimestampTz now);
extern Round schedule_take_round(SharedMetric *shared, bool everything);

#endif
