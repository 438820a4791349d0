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
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "statement/ranking.h"

/* Tells cheaply whether a call is still in the statement, and for the user, that it was. */
typedef struct StatementStamp
{
	uint64 epoch;
	Snapshot snapshot;
	uint32 number; /* with which the snapshot is stamped */
	CommandId command;
	Oid user;
} StatementStamp;

static inline bool
statement_is_current(const StatementStamp *stamp)
{
	Snapshot snapshot;

	if (stamp->epoch != ranking_epoch)
		return false;
	snapshot = GetActiveSnapshot();
	return snapshot == stamp->snapshot && compat_snapshot_stamp(snapshot) == stamp->number &&
		   snapshot->curcid == stamp->command && GetUserId() == stamp->user;
}

extern void statement_install_callback(void);
extern CommandId statement_command(void);
extern StatementMetric *statement_metric(const char *name, StatementStamp *stamp);
extern Ranking *statement_ranking(StatementMetric *metric, const Label *label, ReadPurpose purpose);
extern StatementMetric *statement_part(const char *name);
extern void statement_forget(StatementMetric *metric);
extern Ranking *statement_find_ranking(StatementMetric *metric, Label label);
extern Ranking *statement_add_ranking(StatementMetric *metric, Label label, int nboards);
extern void statement_ran(Snapshot snapshot, ResourceOwner portal, bool has_more);
extern void statement_end_finished(void);
extern void statement_end_transaction(void);

#endif
