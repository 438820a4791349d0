/*-------------------------------------------------------------------------
 *
 * snapshot.h
 *	  Snapshots of this moment, whatever the isolation level.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SNAPSHOT_H
#define APPROX_RANK_SNAPSHOT_H

#include "utils/snapshot.h"

extern Snapshot snapshot_take(void);
extern void snapshot_release(Snapshot *snapshot);
extern void snapshot_end_transaction(void);

#endif
