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
extern Snapshot swap_begin(Slot *slot);
extern DirectoryResult swap_boards(Slot *slot, Directory *built, uint64 fingerprint);
extern void swap_top(Slot *slot, Directory *part, BoardKey cutoff);
extern void swap_end(Slot *slot);

#endif
