/*-------------------------------------------------------------------------
 *
 * labels.h
 *	  Listing the labels of the boards in memory, a few at a time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LABELS_H
#define APPROX_RANK_LABELS_H

#include "builder/scope.h"

typedef bool (*NodeFilter)(const BoardNode *node, void *state);

extern List *labels_in_memory(SharedMetric *shared, MetricKey key, uint64 *cursor,
							  NodeFilter filter, void *state);

#endif
