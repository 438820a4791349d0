/*-------------------------------------------------------------------------
 *
 * horizon.h
 *	  Does a snapshot see all of some commits that are not listed?
 *
 * A horizon sums up any number of commits in two xids.  The tests on it can fail
 * for a snapshot that does see them all, but never pass for one that does not.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_HORIZON_H
#define APPROX_RANK_HORIZON_H

#include "access/transam.h"
#include "nodes/pg_list.h"
#include "utils/snapshot.h"

typedef struct Horizon
{
	FullTransactionId newest; /* no commit among them has a higher xid */
	TransactionId completed;  /* the server's latest completed xid, after they had all ended */
} Horizon;

/* Was a snapshot taken after the moment when this was the latest completed xid? */
static inline bool
snapshot_is_after(Snapshot snapshot, TransactionId completed)
{
	TransactionId latest = snapshot->xmax;

	TransactionIdRetreat(latest);
	return TransactionIdFollows(latest, completed);
}

/* The cheap half of horizon_is_seen(), which asks nothing of the server */
static inline bool
horizon_is_plainly_seen(const Horizon *horizon, Snapshot snapshot)
{
	return TransactionIdPrecedes(XidFromFullTransactionId(horizon->newest), snapshot->xmin) ||
		   snapshot_is_after(snapshot, horizon->completed);
}

extern Horizon horizon_of_all_commits(void);
extern void horizon_add_commit(Horizon *horizon, FullTransactionId xid);
extern FullTransactionId horizon_oldest_comparable(void);
extern bool horizon_is_seen(const Horizon *horizon, Snapshot snapshot, const List *outside);

#endif
