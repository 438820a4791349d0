/*-------------------------------------------------------------------------
 *
 * swap.h
 *	  A build's dealings with its slot: begin, swap, end.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SWAP_H
#define APPROX_RANK_SWAP_H

#include "utils/snapshot.h"

#include "shared/shared_metric.h"

/* All with the slot's lock, and the metric's build lock throughout. */
extern Snapshot swap_begin(SharedMetric *shared);
extern DirectoryResult swap_boards(SharedMetric *shared, Directory *built, uint64 fingerprint);
extern void swap_top(SharedMetric *shared, Directory *part, BoardKey cutoff);
extern void swap_end(SharedMetric *shared);

#endif
