/*-------------------------------------------------------------------------
 *
 * control.c
 *	  The root of the extension's shared memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "shared/control.h"

Control *control = NULL;

/* Return how much of the main shared segment this file needs. */
Size
control_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Control));
}

/* Set up the Control, or find it, and name our locks in this process. */
void
control_shmem_init(void)
{
	static const char *const names[NUM_TRANCHES] = {
		[TRANCHE_FOLLOW] = "approx_rank_follow",	 [TRANCHE_BOARDS] = "approx_rank_boards",
		[TRANCHE_QUEUE] = "approx_rank_queue",		 [TRANCHE_REGISTRY] = "approx_rank_registry",
		[TRANCHE_UNQUEUED] = "approx_rank_unqueued", [TRANCHE_MEMORY] = "approx_rank_memory",
		[TRANCHE_SETS] = "approx_rank_image_sets"};
	bool found;

	control = ShmemInitStruct("approx_rank control", control_shmem_size(), &found);
	if (!found)
	{
		for (int i = 0; i < NUM_TRANCHES; i++)
			control->tranches[i] = LWLockNewTrancheId();
		pg_atomic_init_u64(&control->next_identity, 1);
		pg_atomic_init_u64(&control->faults, 0);
		pg_atomic_init_u64(&control->histories, 1);
		pg_atomic_init_u64(&control->evictions, 0);
		pg_atomic_init_u64(&control->loads, 0);
		pg_atomic_init_u32(&control->logging, false);
		pg_atomic_init_u32(&control->launcher_pid, 0);
		pg_atomic_init_u32(&control->launcher_sleeping, 0);
		pg_atomic_init_u32(&control->launcher_starved, 0);
		control->launcher_latch = NULL;
		control->save = (SaveState){0};
	}
	for (int i = 0; i < NUM_TRANCHES; i++)
		LWLockRegisterTranche(control->tranches[i], names[i]);
}

/* Raise an error unless the library is preloaded. */
void
control_require(void)
{
	if (control == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("library \"approx_rank\" is not preloaded"),
				errhint("Add approx_rank to shared_preload_libraries and restart the server."));
}

/* Return a number that nothing else has had since the server started; never zero. */
uint64
control_new_identity(void)
{
	return pg_atomic_fetch_add_u64(&control->next_identity, 1);
}

/* Return a position for a new history to start at, far from those of all others. */
uint64
control_new_history_position(void)
{
	return pg_atomic_fetch_add_u64(&control->histories, 1) << 40 | 1;
}

/* Tell the launcher that there may be work, if it is asleep. */
void
control_wake_launcher(void)
{
	Latch *latch;

	if (pg_atomic_read_u32(&control->launcher_sleeping) == 0)
		return;
	pg_atomic_write_u32(&control->launcher_sleeping, 0);
	latch = control->launcher_latch;
	if (latch != NULL)
		SetLatch(latch);
}

/* Will a worker build what is wanted, without being asked? */
bool
control_worker_is_running(void)
{
	return pg_atomic_read_u32(&control->launcher_pid) != 0 &&
		   pg_atomic_read_u32(&control->launcher_starved) == 0;
}
