/*-------------------------------------------------------------------------
 *
 * shared_scan.c
 *	  One scan of a table that builds the boards of one or several of its metrics.
 *
 * Sharing a scan saves reading the table again, but one metric's rows can cost far
 * more than another's, or raise an error.  No read may pay for that, so:
 *
 * - Only the worker shares its scans.  A reader scans for its own metric.
 * - As soon as a reader waits for one metric of the scan, the others leave it.
 * - After an error, each metric that took part has its next scan to itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/build.h"
#include "builder/build_lock.h"
#include "builder/shared_scan.h"
#include "shared/registry.h"

/* The metrics of one scan share maintenance_work_mem, and each gets at least this much. */
#define MIN_JOB_MEMORY ((Size) 1024 * 1024)

/* Do two sets have the same partitions, in the same order? */
static bool
same_leaves(const TableSet *a, const TableSet *b)
{
	if (list_length(a->leaves) != list_length(b->leaves))
		return false;
	for (int i = 0; i < list_length(a->leaves); i++)
		if (((const Table *) list_nth(a->leaves, i))->relid !=
			((const Table *) list_nth(b->leaves, i))->relid)
			return false;
	return true;
}

/* Must a metric stay out of shared scans, because its last one failed or its boards are saved? */
static bool
scans_alone(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);
	bool alone = shared != NULL && (shared->stats.scans_alone || shared_is_loading(shared));

	if (shared != NULL)
		shared_unlock(shared);
	return alone;
}

/* Begin a job for another metric, if it wants this scan and nobody else is building it. */
static void
add_metric(SharedScan *scan, Metric *metric)
{
	BuildJob *job = job_create(tables_lock(metric, NULL, NULL, false), NULL, GOAL_SERVE);

	/* It is listed before it begins, so that an error ends it. */
	scan->jobs[scan->count++] = job;
	if (!job->tables->blocked && job->tables->problem.sqlstate == 0 &&
		same_leaves(job->tables, scan->jobs[0]->tables) && build_lock_acquire(job, false) &&
		job_begin(job) && !job->refills)
		return;
	job_end(job);
	build_lock_release(job);
	tables_unlock(job->tables);
	scan->count--;
}

/* If the first job reads the whole table, add the table's other metrics that want a build. */
void
shared_scan_add_others(SharedScan *scan)
{
	const BuildJob *first = scan->jobs[0];
	MetricKey first_key = first->tables->metric->key;
	int most = (int) Min((Size) maintenance_work_mem * 1024 / MIN_JOB_MEMORY, MAX_JOBS);
	List *triggers;
	ListCell *cell;

	if (!scope_is_everything(&first->scope) || first->refills || scans_alone(first_key))
		return;
	scan->involves_others = true;
	triggers = catalog_table_triggers(first->tables->metric->definition.relid, false);
	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);
		MetricKey key = metric_key(MyDatabaseId, trigger->oid);
		Metric *metric;

		if (scan->count >= most || trigger->kind != KIND_ROW || key == first_key ||
			scans_alone(key))
			continue;
		metric = metric_find(trigger->metric);
		if (metric != NULL && metric->key == key && metric->problem.sqlstate == 0 &&
			build_can_share(metric) && build_is_pending(metric))
			add_metric(scan, metric);
	}
	scan->involves_others = scan->count > 1;
}

/* Return the running job that has collected least, or of those that are awaited; NULL if none. */
static BuildJob *
lightest_job(const SharedScan *scan, bool awaited_only)
{
	BuildJob *lightest = NULL;

	for (int i = 0; i < scan->count; i++)
	{
		BuildJob *job = scan->jobs[i];

		if (job_is_running(job) && (!awaited_only || build_lock_is_awaited(job)) &&
			(lightest == NULL || collector_weight(job->target.collector) <
									 collector_weight(lightest->target.collector)))
			lightest = job;
	}
	return lightest;
}

/* End a job, and let those who wait for it go on. */
static void
leave_scan(BuildJob *job)
{
	collector_free(job->target.collector);
	job->target.collector = NULL;
	job_end(job);
	build_lock_release(job);
}

/*
 * If a reader waits for a job, end all the others; they get a later scan.  Sending
 * the reader off to scan for itself would not do: if its statement keeps timing out,
 * only the worker can finish the build.
 */
static void
attend_to_readers(void *state)
{
	const SharedScan *scan = state;
	const BuildJob *awaited = lightest_job(scan, true);

	for (int i = 0; awaited != NULL && i < scan->count; i++)
		if (scan->jobs[i] != awaited && job_is_running(scan->jobs[i]))
			leave_scan(scan->jobs[i]);
}

/* Return the next job to install: one that a reader waits for, else the cheapest; or NULL. */
static BuildJob *
next_to_install(const SharedScan *scan)
{
	BuildJob *awaited = lightest_job(scan, true);

	return awaited != NULL ? awaited : lightest_job(scan, false);
}

/* Read the rows for the jobs, which have begun, install their boards, and end them. */
void
shared_scan_run(SharedScan *scan, Snapshot snapshot)
{
	BuildJob *first = scan->jobs[0];
	ScanTarget *targets[MAX_JOBS];
	ScanTargets all = {.targets = targets,
					   .count = scan->count,
					   .poll = scan->count > 1 ? attend_to_readers : NULL,
					   .state = scan};
	BuildJob *job;

	for (int i = 0; i < scan->count; i++)
	{
		job_prepare(scan->jobs[i], (Size) maintenance_work_mem * 1024 / scan->count, snapshot);
		targets[i] = &scan->jobs[i]->target;
	}
	if (!first->refills)
		scope_scan_several(&first->scope, &all, snapshot, &first->swap.replay.shared->rows_scanned);
	else
		job_refill(first);

	/* DDL need not wait for the rest: its commit would invalidate what it concerns. */
	for (int i = 0; i < scan->count; i++)
		tables_unlock(scan->jobs[i]->tables);
	while ((job = next_to_install(scan)) != NULL)
	{
		if (!job->refills)
			job_install(job);
		job_finish(job);
		leave_scan(job);
	}
}

/* After an error, see that the metrics which it may have come from do not share their next scan. */
void
shared_scan_note_failure(const SharedScan *scan)
{
	for (int i = 0; scan->involves_others && i < scan->count; i++)
	{
		SharedMetric *shared = scan->jobs[i]->swap.replay.shared;

		if (shared == NULL)
			continue;
		shared_lock(shared, LW_EXCLUSIVE);
		shared->stats.scans_alone = true;
		shared_unlock(shared);
	}
}
