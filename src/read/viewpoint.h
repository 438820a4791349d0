/*-------------------------------------------------------------------------
 *
 * viewpoint.h
 *	  The state of a metric that a statement reads: a snapshot.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_VIEWPOINT_H
#define APPROX_RANK_VIEWPOINT_H

#include "metric/tables.h"

typedef struct Viewpoint
{
	Snapshot snapshot;	 /* its command id says which of our own commands count */
	uint64 identity;	 /* no other viewpoint of this backend has had it */
	uint64 seen_through; /* see history_undo_late() */
	bool may_move;		 /* nothing has been answered from it, so a later one would do as well */
	bool queued;		 /* all commits that it sees are known to have been queued */
} Viewpoint;

typedef enum ReadResult
{
	READ_DONE,
	READ_TOO_OLD,		 /* go on with a new snapshot */
	READ_BEFORE_OWN_DDL, /* the same, with the current command id too */
	READ_REDEFINED		 /* the metric now has another definition */
} ReadResult;

extern Viewpoint viewpoint_at(Snapshot snapshot, bool may_move);
extern bool viewpoint_is_queued(Viewpoint *viewpoint);
extern ReadResult viewpoint_lock_tables(const Viewpoint *viewpoint, Metric *metric,
										const Label *label, const BoardId *id, TableSet **tables);

#endif
