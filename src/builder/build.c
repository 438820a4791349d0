/*-------------------------------------------------------------------------
 *
 * build.c
 *	  Building boards in shared memory while writers go on.
 *
 * One routine loads, refits and refills, for readers, the worker and
 * approx_rank_rebuild().  Builds of the same scope take turns under a heavyweight
 * lock, so that a wait can be cancelled.  A scan of the whole table also serves
 * the table's other metrics.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "builder/build.h"
#include "shared/settle.h"
#include "util/snapshot.h"
#include "write/pending.h"

/* A build that is overtaken starts again, up to so many times in all. */
#define MAX_BUILD_TRIES 3

/* The metrics of one scan share maintenance_work_mem, and each gets at least this much. */
#define MIN_JOB_MEMORY ((Size) 1024 * 1024)
#define MAX_JOBS 64

typedef struct Build
{
	int count;
	BuildJob *jobs[MAX_JOBS]; /* the first is for the metric that was asked for */
	Snapshot snapshot;
	bool mismatch; /* the snapshot does not see the tables that were locked */
} Build;

const char *
build_reason_name(BuildReason reason)
{
	static const char *const names[] = {[REASON_FIRST] = "first build",
										[REASON_STARTUP] = "start-up",
										[REASON_TABLE_CHANGED] = "table changed",
										[REASON_BULK_CHANGE] = "bulk change",
										[REASON_LOST_CHANGES] = "lost changes",
										[REASON_FAULT] = "fault",
										[REASON_REFILL] = "refill",
										[REASON_REFIT] = "refit",
										[REASON_REQUESTED] = "requested",
										[REASON_ON_DEMAND] = "on demand"};

	return names[reason];
}

/* Describe a board that needs so many bytes, or with zero that passes a fixed limit. */
Problem
build_size_problem(const Metric *metric, Size needed)
{
	const char *name = metric->definition.name;

	if (needed == 0)
		return (Problem){
			ERRCODE_PROGRAM_LIMIT_EXCEEDED, psprintf("a board of metric \"%s\" is too large", name),
			"A board holds at most 4294967295 entries, and 960 MB of ids in its top list."};
	return (Problem){
		ERRCODE_OUT_OF_MEMORY,
		psprintf("a board of metric \"%s\" needs %s, and does not fit in approx_rank.max_memory",
				 name,
				 TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(needed)))),
		metric->definition.shape.spec.exact
			? "Raise approx_rank.max_memory and reload, or track the metric without \"exact\"."
			: "Raise approx_rank.max_memory and reload, or track the metric with a smaller top_size."};
}

/*
 * Could this transaction build boards for everyone?  Such a build hides its rows,
 * but cannot hide that it truncated the table or changed the definition.
 */
bool
build_can_share(const Metric *metric)
{
	const Pending *pending = pending_find(metric->key);

	return !metric_changed_here(metric) && (pending == NULL || !pending_changed_table(pending));
}

static BuildJob *
new_job(TableSet *tables, const Label *label, BuildGoal goal)
{
	static const Label only_board = {NULL, 0};
	BuildJob *job = palloc0(sizeof(BuildJob));

	job->tables = tables;
	job->label = tables->metric->definition.label_type.nfields == 0 ? &only_board : label;
	job->scope = scope_choose(tables, job->label);
	scope_widen(&job->scope, tables);
	job->goal = goal;
	return job;
}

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

/* Does a metric have boards that a reader would have to build? */
bool
build_is_pending(const Metric *metric)
{
	SharedMetric *shared = settle_metric(metric->key, LW_SHARED);
	bool wants = !shared_serves(shared, metric->fingerprint) || shared->need != REASON_NONE ||
				 shared->directory.stale > 0;

	shared_unlock(shared);
	return wants;
}

/* Add a job for each other metric of the table that a scan of all of it can serve. */
static void
add_other_metrics(Build *build)
{
	const TableSet *first = build->jobs[0]->tables;
	List *triggers = catalog_table_triggers(first->metric->definition.relid, false);
	int most = (int) Min((Size) maintenance_work_mem * 1024 / MIN_JOB_MEMORY, MAX_JOBS);
	ListCell *cell;

	foreach(cell, triggers)
	{
		const TriggerRow *trigger = lfirst(cell);
		MetricKey key = metric_key(MyDatabaseId, trigger->oid);
		Metric *metric;
		BuildJob *job;

		if (build->count >= most || trigger->kind != KIND_ROW || key == first->metric->key)
			continue;
		metric = metric_find(trigger->metric);
		if (metric == NULL || metric->key != key || metric->problem.sqlstate != 0 ||
			!build_can_share(metric) || !build_is_pending(metric))
			continue;
		job = new_job(tables_lock(metric, NULL, NULL, false), NULL, GOAL_SERVE);
		build->jobs[build->count++] = job;
		if (job->tables->blocked || job->tables->problem.sqlstate != 0 ||
			!same_leaves(job->tables, first) || !job_begin(job) || job->refills)
		{
			job_end(job);
			tables_unlock(job->tables);
			build->count--;
		}
	}
}

static void
scan_and_install(Build *build)
{
	BuildJob *first = build->jobs[0];
	ScanTarget targets[MAX_JOBS];

	for (int i = 0; i < build->count; i++)
	{
		job_prepare(build->jobs[i], (Size) maintenance_work_mem * 1024 / build->count,
					build->snapshot);
		targets[i] = build->jobs[i]->target;
	}
	if (first->refills)
	{
		job_refill(first);
		job_finish(first);
		return;
	}
	scope_scan(&first->scope, targets, build->count, build->snapshot,
			   &first->swap.replay.shared->rows_scanned);

	/* DDL need not wait for the rest: its commit would invalidate what it concerns. */
	for (int i = 0; i < build->count; i++)
		tables_unlock(build->jobs[i]->tables);
	for (int i = 0; i < build->count; i++)
	{
		job_install(build->jobs[i]);
		job_finish(build->jobs[i]);
		job_end(build->jobs[i]);
	}
}

static void
run_jobs(Build *build)
{
	if (!job_begin(build->jobs[0]))
		return;
	if (scope_is_everything(&build->jobs[0]->scope) && !build->jobs[0]->refills)
		add_other_metrics(build);

	/* This transaction's own rows reach the boards through its batch, like any others. */
	build->snapshot = snapshot_take();
	build->snapshot->curcid = FirstCommandId;
	for (int i = 0; i < build->count; i++)
		build->mismatch |= !tables_match_snapshot(build->jobs[i]->tables, build->snapshot);
	if (!build->mismatch)
		scan_and_install(build);
}

static void
end_jobs(Build *build)
{
	for (int i = 0; i < build->count; i++)
		job_end(build->jobs[i]);
	snapshot_release(&build->snapshot);
}

/* This runs on an error or at exit, perhaps with a metric's lock held. */
static void
clean_up(int code, Datum build)
{
	LWLockReleaseAll();
	end_jobs((Build *) DatumGetPointer(build));
}

/* Take or release the lock under which builds of the same scope take turns. */
static void
lock_scope(const BuildJob *job, bool take)
{
	const Metric *metric = job->tables->metric;
	bool everything = scope_is_everything(&job->scope);
	Oid object = everything
					 ? metric->definition.relid
					 : hash_combine(metric_key_trigger(metric->key), scope_hash(&job->scope));

	(take ? LockDatabaseObject : UnlockDatabaseObject)(
		TriggerRelationId, object, everything ? BUILD_LOCK_SUBID : BOARD_LOCK_SUBID, ExclusiveLock);
}

static BuildOutcome
try_build(TableSet *tables, BuildRequest *request)
{
	static const BuildOutcome outcomes[] = {[SWAP_DONE] = BUILD_DONE,
											[SWAP_OVERTAKEN] = BUILD_OVERTAKEN,
											[SWAP_NO_ROOM] = BUILD_NO_ROOM,
											[SWAP_TOO_LARGE] = BUILD_FAILED};
	Build *build = palloc0(sizeof(Build));
	BuildJob *job = new_job(tables, request->label, request->goal);

	build->jobs[build->count++] = job;
	lock_scope(job, true);
	PG_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(build));
	run_jobs(build);
	PG_END_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(build));
	end_jobs(build);
	lock_scope(job, false);
	for (int i = 0; i < build->count; i++)
		tables_unlock(build->jobs[i]->tables);

	request->reason = job->reason;
	if (job->result == SWAP_TOO_LARGE)
		request->problem = build_size_problem(tables->metric, job->needed);
	return build->mismatch ? BUILD_OVERTAKEN : outcomes[job->result];
}

/* Build what a request asks for, unless someone else has meanwhile.  No lock is kept afterwards. */
BuildOutcome
build_shared(Metric *metric, BuildRequest *request)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank build", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	BuildOutcome outcome = BUILD_OVERTAKEN;

	request->problem = (Problem){0};
	for (int tries = 0; tries < MAX_BUILD_TRIES && outcome == BUILD_OVERTAKEN; tries++)
	{
		TableSet *tables;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(context);
		AcceptInvalidationMessages();
		tables = tables_lock(metric, request->label, NULL, request->wait);
		if (request->label != NULL)
			tables_lock_indexes(tables, request->wait);
		request->problem = tables->problem;
		if (tables->blocked || tables->problem.sqlstate != 0)
			outcome = tables->blocked ? BUILD_BLOCKED : BUILD_FAILED;
		else if (!build_can_share(tables->metric))
			outcome = BUILD_PRIVATE;
		else
			outcome = try_build(tables, request);
		if (outcome == BUILD_OVERTAKEN && tables_changed_here(tables, FirstCommandId))
			outcome = BUILD_PRIVATE;
		tables_unlock(tables);
	}
	MemoryContextSwitchTo(caller);
	if (request->problem.sqlstate != 0)
		request->problem = (Problem){request->problem.sqlstate, pstrdup(request->problem.message),
									 pstrdup(request->problem.hint)};
	MemoryContextDelete(context);
	return outcome;
}
