/*-------------------------------------------------------------------------
 *
 * local_scan.c
 *	  Fitting boards from the table, in a backend's own memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/build.h"
#include "read/local_scan.h"
#include "read/viewpoint.h"
#include "util/snapshot.h"

/*
 * Collect the boards that one scan for "label" serves, or without it all, and
 * unlock the tables.  The caller frees the collector.
 */
LocalScan
local_scan_run(TableSet *tables, const Label *label, Snapshot snapshot, bool for_image)
{
	LocalScan scan = {.metric = tables->metric,
					  .scope = scope_choose(tables, label),
					  .spec = tables->metric->definition.shape.spec};

	scan.spec.exact = scan.spec.exact && !for_image;
	scan.collector = collector_create(&scan.spec, (Size) maintenance_work_mem * 1024);
	scope_scan(&scan.scope, &(ScanTarget){.tables = tables, .collector = scan.collector}, snapshot);
	tables_unlock(tables);
	return scan;
}

/* Collect all boards as they are now, with this transaction's commands before one. */
LocalScan
local_scan_all(Metric *metric, CommandId command, bool for_image)
{
	ReadResult result = READ_TOO_OLD;
	LocalScan scan;

	while (result != READ_DONE)
	{
		Viewpoint now = viewpoint_at(snapshot_take(), false);
		TableSet *tables;

		if (result != READ_BEFORE_OWN_DDL)
			now.snapshot->curcid = command;
		result = viewpoint_lock_tables(&now, metric, NULL, NULL, &tables);
		problem_raise(tables->problem);
		if (result == READ_DONE)
			scan = local_scan_run(tables, NULL, now.snapshot, for_image);
		snapshot_release(&now.snapshot);
	}
	return scan;
}

/* Fit the board that the collector returned last.  The caller gets the reference. */
LocalBoard *
local_scan_fit(LocalScan *scan, const CollectedBoard *board)
{
	LocalBoard *local;
	Size needed;

	if (board->too_large)
		problem_raise(build_size_problem(scan->metric, 0));
	local = local_board_allocate(collector_fitted_size(scan->collector),
								 board_spec_has_tree(&scan->spec));
	if (!collector_fit(scan->collector, local->board, true, &needed))
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("A board of metric \"%s\" needs %zu bytes in this connection.",
						  scan->metric->definition.name, needed),
				errhint("Commit, so that the board in shared memory can be used."));
	return local;
}
