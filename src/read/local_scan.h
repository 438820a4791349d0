/*-------------------------------------------------------------------------
 *
 * local_scan.h
 *	  Fitting boards from the table, in a backend's own memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOCAL_SCAN_H
#define APPROX_RANK_LOCAL_SCAN_H

#include "builder/scope.h"
#include "read/local_board.h"

typedef struct LocalScan
{
	Metric *metric;
	Scope scope;
	CommandId command; /* it sees this transaction's commands before this one */
	uint64 position;   /* of the metric's history, or zero if nobody else can write */
	BoardSpec spec;
	Collector *collector;
} LocalScan;

extern uint64 local_scan_position(const Metric *metric, Snapshot *snapshot);
extern LocalScan local_scan_run(Metric *metric, const Label *label, CommandId command,
								bool for_image);
extern LocalBoard *local_scan_fit(LocalScan *scan, const CollectedBoard *board);

#endif
