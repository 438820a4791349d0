/*-------------------------------------------------------------------------
 *
 * build.c
 *	  Building boards in shared memory while writers go on.
 *
 * One routine loads, refits and refills, for readers, the worker and
 * approx_rank_rebuild().  It first loads the saved boards, which may be enough.
 * Otherwise it locks the tables, begins a job (job.c), takes a snapshot, and has the
 * rows scanned and the boards installed (shared_scan.c).
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "builder/build.h"
#include "builder/build_lock.h"
#include "builder/shared_scan.h"
#include "saved/save.h"
#include "shared/apply.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "shared/settle.h"
#include "util/snapshot.h"
#include "wal/follow.h"
#include "write/pending.h"

/* A build that is overtaken starts again, up to so many times in all. */
#define MAX_BUILD_TRIES 3

/* One try at a build */
typedef struct Build
{
	BuildRequest *request;
	SharedScan scan;
	Snapshot snapshot;
	bool mismatch;	 /* the snapshot does not see the tables that were locked */
	bool unfollowed; /* the queue may lack commits that the snapshot sees */
} Build;

/* Return a reason as approx_rank_metrics shows it. */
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
			.sqlstate = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			.message = psprintf("a board of metric \"%s\" is too large", name),
			.hint = "A board holds at most 4294967295 entries, and 960 MB of ids in its top list."};
	return (Problem){
		.sqlstate = ERRCODE_OUT_OF_MEMORY,
		.message = psprintf(
			"a board of metric \"%s\" needs %s, and does not fit in approx_rank.max_memory", name,
			TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(needed)))),
		.hint =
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

/*
 * Could the boards of these tables be kept current?  While a partition is being
 * detached, older transactions may still write to it.  A primary tells them by when
 * they began, which a standby does not know.
 */
bool
build_can_follow(const TableSet *tables)
{
	return tables->detaching == 0 || !RecoveryInProgress();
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

/* Have a worker build a board that a reader has not found, unless that is in hand or would fail. */
void
build_ask_worker(const Metric *metric, Label label)
{
	SharedMetric *shared = registry_find_or_add(metric->key);

	if (shared == NULL || !settle_and_lock(shared, metric->key, LW_EXCLUSIVE))
		return;
	if (shared->need == REASON_NONE && shared->condemned == 0 && !shared_is_loading(shared) &&
		!job_would_fail_again(shared, label))
	{
		if (shared->fingerprint != metric->fingerprint)
			shared->need = REASON_TABLE_CHANGED;
		else
			apply_want_absent(shared, label);
	}
	shared_unlock(shared);
	control_wake_launcher();
}

/* Begin the jobs, take the snapshot, and build. */
static void
run_jobs(Build *build)
{
	SharedScan *scan = &build->scan;

	if (!job_begin(scan->jobs[0]))
		return;
	if (build->request->goal == GOAL_UPKEEP)
		shared_scan_add_others(scan);

	/* This transaction's own rows reach the boards through its batch, like any others. */
	build->snapshot = snapshot_take();
	build->snapshot->curcid = FirstCommandId;
	build->unfollowed = !follow_catch_up();
	for (int i = 0; i < scan->count; i++)
		build->mismatch |= !tables_match_snapshot(scan->jobs[i]->tables, build->snapshot);
	if (!build->mismatch && !build->unfollowed)
		shared_scan_run(scan, build->snapshot);
}

/* End the jobs that are still running, and release the snapshot. */
static void
end_jobs(Build *build)
{
	for (int i = 0; i < build->scan.count; i++)
		job_end(build->scan.jobs[i]);
	snapshot_release(&build->snapshot);
}

/* End a build on an error or at exit, when a metric's lock may still be held. */
static void
clean_up(int code, Datum argument)
{
	Build *build = (Build *) DatumGetPointer(argument);

	LWLockReleaseAll();
	build->request->failed_with_others = build->scan.involves_others;
	shared_scan_note_failure(&build->scan);
	end_jobs(build);
}

/* Build once, from tables that the caller has locked. */
static BuildOutcome
try_build(TableSet *tables, BuildRequest *request)
{
	static const BuildOutcome outcomes[] = {[SWAP_DONE] = BUILD_DONE,
											[SWAP_OVERTAKEN] = BUILD_OVERTAKEN,
											[SWAP_NO_ROOM] = BUILD_NO_ROOM,
											[SWAP_TOO_LARGE] = BUILD_FAILED};
	Build *build = palloc(sizeof(Build));
	BuildJob *job = job_create(tables, request->label, request->goal);

	*build = (Build){.request = request, .scan = {.count = 1, .jobs = {job}}};
	(void) build_lock_acquire(job, true);
	PG_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(build));
	run_jobs(build);
	PG_END_ENSURE_ERROR_CLEANUP(clean_up, PointerGetDatum(build));
	end_jobs(build);
	for (int i = 0; i < build->scan.count; i++)
	{
		build_lock_release(build->scan.jobs[i]);
		tables_unlock(build->scan.jobs[i]->tables);
	}

	request->reason = job->reason;
	if (job->result == SWAP_TOO_LARGE)
		request->problem = build_size_problem(tables->metric, job->needed);
	if (build->unfollowed)
		return BUILD_UNFOLLOWED;
	return build->mismatch ? BUILD_OVERTAKEN : outcomes[job->result];
}

/* Build what a request asks for from the table, starting again if commits overtake it. */
static BuildOutcome
build_from_table(Metric *metric, BuildRequest *request)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank build", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	BuildOutcome outcome = BUILD_OVERTAKEN;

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
		else if (!build_can_follow(tables))
			outcome = BUILD_UNFOLLOWED;
		else
			outcome = try_build(tables, request);
		if (outcome == BUILD_OVERTAKEN && tables_changed_here(tables, FirstCommandId))
			outcome = BUILD_PRIVATE;
		tables_unlock(tables);
	}
	MemoryContextSwitchTo(caller);
	if (request->problem.sqlstate != 0)
	{
		request->problem.message = pstrdup(request->problem.message);
		request->problem.hint = pstrdup(request->problem.hint);
	}
	MemoryContextDelete(context);
	return outcome;
}

/* Build what a request asks for, unless someone else has meanwhile.  No lock is kept afterwards. */
BuildOutcome
build_shared(Metric *metric, BuildRequest *request)
{
	request->problem = (Problem){0};
	request->reason = REASON_NONE;
	if (!follow_catch_up())
		return BUILD_UNFOLLOWED;
	save_load_metric(metric->key);

	/* A saved board is served without waiting for a lock on its table. */
	if (request->goal == GOAL_SERVE && !job_is_needed(metric, request->label))
		return BUILD_DONE;
	return build_from_table(metric, request);
}
