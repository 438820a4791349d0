/*-------------------------------------------------------------------------
 *
 * replay.h
 *	  The settled changes that a scan's snapshot does not see, by board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REPLAY_H
#define APPROX_RANK_REPLAY_H

#include "lib/stringinfo.h"

#include "builder/scope.h"

/* What has happened to one board since the snapshot */
typedef struct MissedChanges
{
	StringInfoData records; /* additions and removals; applied up to the cursor */
	bool invalidated;
} MissedChanges;

typedef struct Replay
{
	SharedMetric *shared; /* NULL unless begun */
	MetricKey key;
	const Scope *scope;
	Snapshot snapshot; /* the caller sets it, after replay_begin() */
	bool lost;		   /* every board was invalidated, or the history had no room */

	/* private to replay.c */
	int hold;
	HistoryCursor cursor;
	Map *by_label;
	List *ranges;
	MemoryContext context;
} Replay;

extern void replay_begin(Replay *replay, SharedMetric *shared, const Scope *scope);
extern void replay_lock(Replay *replay, LWLockMode mode);
extern MissedChanges *replay_missed(Replay *replay, Label label);
extern bool replay_is_valid(Replay *replay, Label label);
extern void replay_end(Replay *replay);

#endif
