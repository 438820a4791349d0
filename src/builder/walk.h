/*-------------------------------------------------------------------------
 *
 * walk.h
 *	  Listing the labels of the boards in memory, a few at a time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WALK_H
#define APPROX_RANK_WALK_H

#include "builder/scope.h"

typedef bool (*NodeFilter)(const BoardNode *node, void *state);

extern List *walk_labels(SharedMetric *shared, MetricKey key, uint64 *cursor, NodeFilter filter,
						 void *state);

#endif
