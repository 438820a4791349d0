/*-------------------------------------------------------------------------
 *
 * merge.h
 *	  Joining the shards' windows into one of the whole board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_MERGE_H
#define APPROX_RANK_CITUS_MERGE_H

#include "table/places.h"

/* What one shard has sent of a board */
typedef struct Slice
{
	Window window;
	int64 entries; /* of the shard's whole board */
} Slice;

extern int64 slices_entries(const Slice *slices, int count);
extern bool slices_merge(const BoardSpec *spec, const Slice *slices, int count, int64 first,
						 int64 end, Window *window);

#endif
