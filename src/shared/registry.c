/*-------------------------------------------------------------------------
 *
 * registry.c
 *	  The server's slots, by metric.
 *
 * Slots lie in the main shared segment, so a writer can always leave word in
 * one, and their locks outlive their metrics.  Memory past the last slot ever
 * used is not touched.  Finding a slot takes no lock: the finder checks the key
 * again once it holds the slot's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/shmem.h"

#include "shared/control.h"
#include "shared/registry.h"
#include "shared/settings.h"

#define SLOT_STRIDE CACHELINEALIGN(sizeof(SharedMetric))
#define REMEMBERED_SLOTS 256

typedef struct Registry
{
	LWLock lock;						/* held to give a key a slot */
	pg_atomic_uint32 initialized;		/* how many slots ever were in use */
	pg_atomic_uint64 keys[MAX_METRICS]; /* each written under its slot's lock */
} Registry;

static Registry *registry;

/* Where this backend last found a key */
static int remembered[REMEMBERED_SLOTS];

static SharedMetric *
slot_at(int index)
{
	return (SharedMetric *) ((char *) registry + CACHELINEALIGN(sizeof(Registry)) +
							 index * SLOT_STRIDE);
}

static int
slots_initialized(void)
{
	int count = (int) pg_atomic_read_u32(&registry->initialized);

	pg_read_barrier();
	return count;
}

Size
registry_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Registry)) + MAX_METRICS * SLOT_STRIDE;
}

void
registry_shmem_init(void)
{
	bool found;

	registry = ShmemInitStruct("approx_rank registry", registry_shmem_size(), &found);
	if (found)
		return;
	LWLockInitialize(&registry->lock, control->tranche);
	pg_atomic_init_u32(&registry->initialized, 0);
	for (int i = 0; i < MAX_METRICS; i++)
		pg_atomic_init_u64(&registry->keys[i], 0);
}

static int
find_key(MetricKey key)
{
	int count = slots_initialized();

	for (int i = 0; i < count; i++)
		if (pg_atomic_read_u64(&registry->keys[i]) == key)
			return i;
	return -1;
}

SharedMetric *
registry_peek(MetricKey key)
{
	int *hint = &remembered[metric_key_trigger(key) % REMEMBERED_SLOTS];

	if (pg_atomic_read_u64(&registry->keys[*hint]) != key)
	{
		int index = find_key(key);

		if (index < 0)
			return NULL;
		*hint = index;
	}
	return slot_at(*hint);
}

/* InvalidOid stands for every database.  Start with *position at zero. */
SharedMetric *
registry_peek_next(int *position, Oid database)
{
	while (*position < slots_initialized())
	{
		MetricKey key = pg_atomic_read_u64(&registry->keys[(*position)++]);

		if (key != 0 && (!OidIsValid(database) || metric_key_database(key) == database))
			return slot_at(*position - 1);
	}
	return NULL;
}

SharedMetric *
registry_lock(MetricKey key)
{
	SharedMetric *shared;

	while ((shared = registry_peek(key)) != NULL)
	{
		shared_lock(shared);
		if (shared->key == key)
			break;
		shared_unlock(shared);
	}
	return shared;
}

SharedMetric *
registry_lock_next(int *position, Oid database)
{
	SharedMetric *shared;

	while ((shared = registry_peek_next(position, database)) != NULL)
	{
		shared_lock(shared);
		if (shared->key != 0 &&
			(!OidIsValid(database) || metric_key_database(shared->key) == database))
			break;
		shared_unlock(shared);
	}
	return shared;
}

static int
initialize_slot(void)
{
	int index = slots_initialized();
	SharedMetric *shared = memset(slot_at(index), 0, sizeof(SharedMetric));

	LWLockInitialize(&shared->lock, control->tranche);
	pg_atomic_init_u64(&shared->activity, 0);
	pg_atomic_init_u32(&shared->strays, 0);
	pg_atomic_init_u64(&shared->rows_scanned, 0);
	pg_write_barrier();
	pg_atomic_write_u32(&registry->initialized, index + 1);
	return index;
}

/* Without a worker, nobody else releases the slots of dropped metrics. */
static void
release_unused_slots(void)
{
	int position = 0;
	SharedMetric *shared;

	while ((shared = registry_lock_next(&position, InvalidOid)) != NULL)
	{
		if (!shared->has_boards)
			registry_release(shared);
		shared_unlock(shared);
	}
}

static bool
assign_slot(MetricKey key)
{
	int index = find_key(0);
	SharedMetric *shared;

	if (index < 0 && slots_initialized() < MAX_METRICS)
		index = initialize_slot();
	if (index < 0)
	{
		release_unused_slots();
		index = find_key(0);
	}
	if (index < 0)
		return false;

	shared = slot_at(index);
	shared_lock(shared);
	shared->key = key;
	shared->commits = control_new_identity() << 32;
	shared->need = REASON_FIRST;
	shared->publish_unfinished = false;
	shared->not_before = shared->resting_until = shared->upkeep_paid_until = 0;
	shared->published_top_at = shared->published_all_at = 0;
	memset(&shared->history, 0, sizeof(shared->history));
	pg_atomic_write_u64(&registry->keys[index], key);
	shared_unlock(shared);
	return true;
}

/* NULL when every slot is taken. */
SharedMetric *
registry_lock_or_create(MetricKey key)
{
	SharedMetric *shared;

	while ((shared = registry_lock(key)) == NULL)
	{
		bool assigned;

		LWLockAcquire(&registry->lock, LW_EXCLUSIVE);
		assigned = find_key(key) >= 0 || assign_slot(key);
		LWLockRelease(&registry->lock);
		if (!assigned)
			break;
	}
	return shared;
}

SharedMetric *
registry_lock_required(MetricKey key)
{
	SharedMetric *shared = registry_lock_or_create(key);

	if (shared == NULL)
		registry_report_full();
	return shared;
}

/* Frees a locked slot, unless a transaction or a build still counts on it. */
bool
registry_release(SharedMetric *shared)
{
	Size index = ((char *) shared - (char *) slot_at(0)) / SLOT_STRIDE;

	if (shared->queue.length > 0 || shared->building)
		return false;
	shared_invalidate(shared, REASON_NONE);
	shared_buffer_free(&shared->queue);
	shared->key = 0;
	pg_atomic_write_u64(&registry->keys[index], 0);
	return true;
}

void
registry_report_full(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a server cannot have more than %d metrics", MAX_METRICS),
			errhint("Untrack the metrics of past events, or use one metric with a board_column."));
}
