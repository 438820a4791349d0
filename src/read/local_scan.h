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
	BoardSpec spec;
	Collector *collector;
} LocalScan;

extern LocalScan local_scan_run(TableSet *tables, const Label *label, Snapshot snapshot,
								bool for_image);
extern LocalScan local_scan_all(Metric *metric, CommandId command, bool for_image);
extern LocalBoard *local_scan_fit(LocalScan *scan, const CollectedBoard *board);

#endif
