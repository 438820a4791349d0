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

#define SLOT_STRIDE CACHELINEALIGN(sizeof(Slot))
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

static Slot *
slot_at(int index)
{
	return (Slot *) ((char *) registry + CACHELINEALIGN(sizeof(Registry)) + index * SLOT_STRIDE);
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

Slot *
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
Slot *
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

Slot *
registry_lock(MetricKey key)
{
	Slot *slot;

	while ((slot = registry_peek(key)) != NULL)
	{
		slot_lock(slot);
		if (slot->key == key)
			break;
		slot_unlock(slot);
	}
	return slot;
}

Slot *
registry_lock_next(int *position, Oid database)
{
	Slot *slot;

	while ((slot = registry_peek_next(position, database)) != NULL)
	{
		slot_lock(slot);
		if (slot->key != 0 && (!OidIsValid(database) || metric_key_database(slot->key) == database))
			break;
		slot_unlock(slot);
	}
	return slot;
}

static int
initialize_slot(void)
{
	int index = slots_initialized();
	Slot *slot = memset(slot_at(index), 0, sizeof(Slot));

	LWLockInitialize(&slot->lock, control->tranche);
	pg_atomic_init_u64(&slot->activity, 0);
	pg_atomic_init_u32(&slot->strays, 0);
	pg_atomic_init_u64(&slot->rows_scanned, 0);
	pg_write_barrier();
	pg_atomic_write_u32(&registry->initialized, index + 1);
	return index;
}

/* Without a worker, nobody else releases the slots of dropped metrics. */
static void
release_unused_slots(void)
{
	int position = 0;
	Slot *slot;

	while ((slot = registry_lock_next(&position, InvalidOid)) != NULL)
	{
		if (!slot->has_boards)
			registry_release(slot);
		slot_unlock(slot);
	}
}

static bool
assign_slot(MetricKey key)
{
	int index = find_key(0);
	Slot *slot;

	if (index < 0 && slots_initialized() < MAX_METRICS)
		index = initialize_slot();
	if (index < 0)
	{
		release_unused_slots();
		index = find_key(0);
	}
	if (index < 0)
		return false;

	slot = slot_at(index);
	slot_lock(slot);
	slot->key = key;
	slot->commits = control_new_identity() << 32;
	slot->need = REASON_FIRST;
	slot->publish_unfinished = false;
	slot->not_before = slot->resting_until = slot->upkeep_paid_until = 0;
	slot->published_top_at = slot->published_all_at = 0;
	memset(&slot->history, 0, sizeof(slot->history));
	pg_atomic_write_u64(&registry->keys[index], key);
	slot_unlock(slot);
	return true;
}

/* NULL when every slot is taken. */
Slot *
registry_lock_or_create(MetricKey key)
{
	Slot *slot;

	while ((slot = registry_lock(key)) == NULL)
	{
		bool assigned;

		LWLockAcquire(&registry->lock, LW_EXCLUSIVE);
		assigned = find_key(key) >= 0 || assign_slot(key);
		LWLockRelease(&registry->lock);
		if (!assigned)
			break;
	}
	return slot;
}

Slot *
registry_lock_required(MetricKey key)
{
	Slot *slot = registry_lock_or_create(key);

	if (slot == NULL)
		registry_report_full();
	return slot;
}

/* Frees a locked slot, unless a transaction or a build still counts on it. */
bool
registry_release(Slot *slot)
{
	Size index = ((char *) slot - (char *) slot_at(0)) / SLOT_STRIDE;

	if (slot->queue.length > 0 || slot->building)
		return false;
	slot_void(slot, REASON_NONE);
	shared_buffer_free(&slot->queue);
	slot->key = 0;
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
