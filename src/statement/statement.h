/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  One state of each board for each statement.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_STATEMENT_H
#define APPROX_RANK_STATEMENT_H

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "statement/ranking.h"

/* Tells cheaply whether a call is still in the statement, and for the user, that it was. */
typedef struct StatementStamp
{
	uint64 epoch;
	Snapshot snapshot;
	Reader reader;
	Oid user;
} StatementStamp;

/* Changes whenever a statement's state is freed. */
extern uint64 statement_epoch;

static inline bool
statement_is_current(const StatementStamp *stamp)
{
	Snapshot snapshot;

	if (stamp->epoch != statement_epoch)
		return false;
	snapshot = GetActiveSnapshot();
	return snapshot == stamp->snapshot &&
		   compat_snapshot_stamp(snapshot) == stamp->reader.statement &&
		   snapshot->curcid == stamp->reader.command && GetUserId() == stamp->user;
}

extern void statement_install_callback(void);
extern Reader statement_reader(void);
extern StatementMetric *statement_metric(const char *name, StatementStamp *stamp);
extern Ranking *statement_ranking(StatementMetric *metric, const Label *label, ReadPurpose purpose);
extern void statement_end_transaction(void);

#endif
