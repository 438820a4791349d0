/*-------------------------------------------------------------------------
 *
 * local_scan.c
 *	  Fitting boards from the table, in a backend's own memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/inval.h"

#include "builder/build.h"
#include "read/local_scan.h"
#include "shared/settle.h"
#include "util/snapshot.h"
#include "write/pending.h"

/*
 * Return the position of a metric's history, which changes with each commit of
 * another transaction, and if asked a snapshot that goes with it.  Where our own
 * DDL locks the others out it is zero, as shared memory may not know the metric yet.
 */
uint64
local_scan_position(const Metric *metric, Snapshot *snapshot)
{
	SharedMetric *shared;
	uint64 position;

	if (metric->excludes_writers && metric_changed_here(metric))
	{
		if (snapshot != NULL)
			*snapshot = snapshot_take();
		return 0;
	}
	shared = settle_metric(metric->key, LW_SHARED, snapshot);
	position = shared->history.end;
	shared_unlock(shared);
	return position;
}

/*
 * Collect the boards that one scan for "label" serves, or without it all, with
 * the rows of this transaction's commands before "command".  Where those came
 * before its own DDL, their rows may be gone: LocalScan.command is then later.
 * The caller frees the collector.
 */
LocalScan
local_scan_run(Metric *metric, const Label *label, CommandId command, bool for_image)
{
	const Pending *pending = pending_find(metric->key);
	LocalScan scan = {.spec = metric->definition.shape.spec};
	Snapshot snapshot;
	ScanTarget target;
	TableSet *tables;

	scan.command = pending != NULL ? Max(command, pending->table_from) : command;
	for (;;)
	{
		tables = tables_lock(metric, label, NULL, true);
		problem_raise(tables->problem);
		scan.position = local_scan_position(tables->metric, &snapshot);
		snapshot->curcid = scan.command;
		if (tables_match_snapshot(tables, snapshot))
			break;
		snapshot->curcid = GetCurrentCommandId(false);
		if (tables_match_snapshot(tables, snapshot))
			break;
		snapshot_release(&snapshot);
		tables_unlock(tables);
		CHECK_FOR_INTERRUPTS();
		AcceptInvalidationMessages();
	}

	scan.metric = tables->metric;
	scan.command = snapshot->curcid;
	scan.scope = scope_choose(tables, label);
	scan.spec.exact = scan.spec.exact && !for_image;
	scan.collector = collector_create(&scan.spec, (Size) maintenance_work_mem * 1024);
	target = (ScanTarget){tables, scan.collector};
	scope_scan(&scan.scope, &target, 1, snapshot, NULL);
	snapshot_release(&snapshot);
	tables_unlock(tables);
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
