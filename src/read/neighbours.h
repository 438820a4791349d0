/*-------------------------------------------------------------------------
 *
 * neighbours.h
 *	  An entry and those next to it, from the table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NEIGHBOURS_H
#define APPROX_RANK_NEIGHBOURS_H

#include "metric/metric.h"

/* A list of BoardEntry in list order; empty if the id has no entry. */
extern List *neighbours_find(Metric *metric, Label label, BoardId id, int each_side);

#endif
