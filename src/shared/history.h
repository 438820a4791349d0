/*-------------------------------------------------------------------------
 *
 * history.h
 *	  A metric's latest settled commits, for builds and for statements.
 *
 * The metric's boards lock guards it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_HISTORY_H
#define APPROX_RANK_HISTORY_H

#include "datatype/timestamp.h"
#include "lib/stringinfo.h"

#include "shared/change.h"
#include "shared/horizon.h"
#include "shared/memory.h"

typedef struct History
{
	uint64 start; /* the position of the first byte that is kept */
	uint64 end;	  /* rises with every commit, kept or not */
	dsa_pointer first;
	dsa_pointer last;
	Size bytes;		/* of all chunks */
	uint64 changes; /* in all chunks */

	Horizon settled; /* every commit that the boards have */
	Horizon dropped; /* those that are no longer kept, or never were */
	Horizon unknown; /* those whose changes were never known */

	int generation;			/* which of the next two a new hold joins */
	int holds[2];			/* how many builds need the commits from ... */
	uint64 held_from[2];	/* ... this position on */
	TimestampTz idle_since; /* noted by the launcher; zero after a commit */
} History;

/* Goes forwards through the changes.  It starts as zeroes, with a position. */
typedef struct HistoryCursor
{
	uint64 position;
	bool lost; /* the changes from that position on are not all kept */

	/* The commit of the last change returned */
	FullTransactionId xid;
	bool suspect; /* its changes invalidated their boards, in place of being applied */

	/* private to history.c */
	uint64 commit_end;
	dsa_pointer chunk;
	uint64 chunk_start;
} HistoryCursor;

/* With the boards lock, exclusive */
extern void history_init(History *history);
extern void history_add_commit(History *history, FullTransactionId xid, const char *changes,
							   uint32 length, bool suspect);
extern void history_break(History *history);
extern int history_hold(History *history);
extern void history_let_go(History *history, int hold);
extern void history_expire(History *history, TimestampTz now);
extern void history_give_up(History *history, bool all);

/* With the boards lock in either mode */
extern Size history_spare(const History *history, bool all);
extern const Change *history_next(const History *history, HistoryCursor *cursor);
extern bool history_undo_late(const History *history, Snapshot snapshot, const Label *label,
							  uint64 *seen_through, StringInfo undo);

#endif
