/*-------------------------------------------------------------------------
 *
 * approx_rank.c
 *	  Loading the library: settings, shared memory, hooks and callbacks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/shmem.h"
#include "utils/inval.h"

#include "citus/citus.h"
#include "metric/tables.h"
#include "planner/accelerate.h"
#include "planner/access.h"
#include "read/cache.h"
#include "saved/save.h"
#include "shared/control.h"
#include "shared/discard.h"
#include "shared/memory.h"
#include "shared/outcome.h"
#include "shared/registry.h"
#include "shared/settings.h"
#include "shared/unqueued.h"
#include "sources/budget.h"
#include "sources/store.h"
#include "statement/nesting.h"
#include "statement/rights.h"
#include "statement/statement.h"
#include "util/compat.h"
#include "util/snapshot.h"
#include "wal/follow.h"
#include "worker/worker.h"
#include "write/alter.h"
#include "write/commit.h"
#include "write/ddl.h"
#include "write/new_trigger.h"
#include "write/order.h"
#include "write/pending.h"
#include "write/replica.h"
#include "write/replicated_truncate.h"
#include "write/writer.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

static void (*previous_shmem_request)(void);
static shmem_startup_hook_type previous_shmem_startup;

static void
request_shmem(void)
{
	if (previous_shmem_request != NULL)
		previous_shmem_request();
	RequestAddinShmemSpace(control_shmem_size() + memory_shmem_size() + discard_shmem_size() +
						   outcome_shmem_size() + registry_shmem_size() + unqueued_shmem_size() +
						   budget_shmem_size() + follow_shmem_size() + citus_shmem_size());
}

static void
start_shmem(void)
{
	if (previous_shmem_startup != NULL)
		previous_shmem_startup();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	control_shmem_init();
	memory_shmem_init();
	discard_shmem_init();
	outcome_shmem_init();
	registry_shmem_init();
	unqueued_shmem_init();
	budget_shmem_init();
	follow_shmem_init();
	citus_shmem_init();
	LWLockRelease(AddinShmemInitLock);
	save_at_startup();
}

/*
 * Let go of the boards that this transaction has read.  Freeing a tree may have
 * to map a segment, and an error after commit would be a PANIC.  So this runs
 * before the commit, and again at the end for an abort or a later callback's reads.
 */
static void
release_boards(void)
{
	access_end_transaction();
	statement_end_transaction();
	private_end_transaction();
	cache_end_transaction();
}

static void
transaction_event(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
	{
		release_boards();
		replicated_truncate_report();
		ddl_before_commit();
		commit_stage(event == XACT_EVENT_PRE_PREPARE);
	}
	else if (event != XACT_EVENT_PARALLEL_PRE_COMMIT)
	{
		commit_end_transaction(event == XACT_EVENT_COMMIT);
		replicated_truncate_end_transaction();
		release_boards();
		snapshot_end_transaction();
		ddl_end_transaction();
		metric_end_transaction();
		citus_end_transaction();
	}
}

static void
subtransaction_event(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *unused)
{
	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	order_abort_subtransaction(id);
	pending_abort_subtransaction(id);
	private_abort_subtransaction(id);
	nesting_end_if_outermost();
}

/*
 * Pass a relation cache invalidation to everything that caches a table's facts.
 * A process has room for only ten such callbacks, and other extensions need theirs.
 */
static void
relation_changed(Datum unused, Oid relid)
{
	metric_relation_changed(relid);
	tables_relation_changed(relid);
	writer_relation_changed(relid);
	store_relation_changed(relid);
	if (control != NULL)
		replicated_truncate_relation_changed(relid);
}

/* Unless preloaded, the trigger does nothing and only finalize can rank. */
void
_PG_init(void)
{
	accelerate_define_setting();
	settings_define();
	memory_set_board_allocator();
	statement_install_callback();
	CacheRegisterRelcacheCallback(relation_changed, (Datum) 0);
	RegisterXactCallback(transaction_event, NULL);
	RegisterSubXactCallback(subtransaction_event, NULL);
	if (!process_shared_preload_libraries_in_progress)
		return;

	ddl_install_hook();
	new_trigger_install_hook(rights_check_name);
	alter_install_hooks();
	replica_install_hook();
	nesting_install_hooks();
	accelerate_install_hooks();
	citus_install();

	/* Before PostgreSQL 15 this asks for the memory at once, so Citus must be known by now. */
	compat_hook_shmem_request(&previous_shmem_request, request_shmem);
	previous_shmem_startup = shmem_startup_hook;
	shmem_startup_hook = start_shmem;
	if (!IsBinaryUpgrade)
		launcher_register();
}
