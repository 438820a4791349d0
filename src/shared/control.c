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

Size
control_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Control));
}

void
control_shmem_init(void)
{
	bool found;

	control = ShmemInitStruct("approx_rank control", control_shmem_size(), &found);
	if (!found)
	{
		control->tranche = LWLockNewTrancheId();
		pg_atomic_init_u64(&control->next_identity, 1);
		pg_atomic_init_u64(&control->faults, 0);
		pg_atomic_init_u64(&control->publish_paid_until, 0);
		pg_atomic_init_u32(&control->launcher_pid, 0);
		pg_atomic_init_u32(&control->launcher_sleeping, 0);
		pg_atomic_init_u32(&control->launcher_starved, 0);
		control->launcher_latch = NULL;
	}
	LWLockRegisterTranche(control->tranche, "approx_rank");
}

void
control_require(void)
{
	if (control == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("library \"approx_rank\" is not preloaded"),
				errhint("Add approx_rank to shared_preload_libraries and restart the server."));
}

/* A number that nothing else has had since the server started; never zero. */
uint64
control_new_identity(void)
{
	return pg_atomic_fetch_add_u64(&control->next_identity, 1);
}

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

/* A board and its table disagreed.  The caller sees to the repair. */
void
control_count_fault(Oid database, Oid trigger, const char *what)
{
	pg_atomic_fetch_add_u64(&control->faults, 1);
	ereport(LOG_SERVER_ONLY,
			errmsg("approx_rank fault in the metric of trigger %u in database %u: %s", trigger,
				   database, what),
			errhint("Look for writes that bypass the table's triggers."));
}
