/*-------------------------------------------------------------------------
 *
 * registry.c
 *	  The server's SharedMetrics, by key.
 *
 * They lie in the main shared segment, so a writer can always queue a marker in
 * one, and their locks outlive their metrics.  Memory past the last one ever used
 * is not touched.  Finding one takes no lock.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/shmem.h"

#include "shared/control.h"
#include "shared/queue.h"
#include "shared/registry.h"
#include "shared/settings.h"

#define REMEMBERED_KEYS 256

typedef struct Registry
{
	LWLock lock;						/* held to add a key; taken before a boards lock */
	pg_atomic_uint32 initialized;		/* how many SharedMetrics ever were in use */
	pg_atomic_uint32 count;				/* how many are now */
	pg_atomic_uint64 keys[MAX_METRICS]; /* each written under its metric's boards lock */
} Registry;

static Registry *registry;

/* Where this backend last found a key */
static int remembered[REMEMBERED_KEYS];

/* Return the SharedMetric at an index. */
static SharedMetric *
metric_at(int index)
{
	return (SharedMetric *) ((char *) registry + CACHELINEALIGN(sizeof(Registry))) + index;
}

/* Return how many SharedMetrics have ever been in use.  Those may be read. */
static int
count_initialized(void)
{
	int count = (int) pg_atomic_read_u32(&registry->initialized);

	pg_read_barrier();
	return count;
}

/* Return how much of the main shared segment this file needs. */
Size
registry_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Registry)) + MAX_METRICS * sizeof(SharedMetric);
}

/* Set up the empty registry, or find it. */
void
registry_shmem_init(void)
{
	bool found;

	registry = ShmemInitStruct("approx_rank registry", registry_shmem_size(), &found);
	if (found)
		return;
	LWLockInitialize(&registry->lock, control->tranches[TRANCHE_REGISTRY]);
	pg_atomic_init_u32(&registry->initialized, 0);
	pg_atomic_init_u32(&registry->count, 0);
	for (int i = 0; i < MAX_METRICS; i++)
		pg_atomic_init_u64(&registry->keys[i], 0);
}

/* Return how many metrics are registered. */
int
registry_count(void)
{
	return (int) pg_atomic_read_u32(&registry->count);
}

/* Return the index of a key, or with zero of an unused SharedMetric; -1 if there is none. */
static int
find_key(MetricKey key)
{
	int count = count_initialized();

	for (int i = 0; i < count; i++)
		if (pg_atomic_read_u64(&registry->keys[i]) == key)
			return i;
	return -1;
}

/* Return a metric's SharedMetric, or NULL. */
SharedMetric *
registry_find(MetricKey key)
{
	int *hint = &remembered[metric_key_trigger(key) % REMEMBERED_KEYS];

	Assert(key != 0);
	if (pg_atomic_read_u64(&registry->keys[*hint]) != key)
	{
		int index = find_key(key);

		if (index < 0)
			return NULL;
		*hint = index;
	}
	return metric_at(*hint);
}

/*
 * Return the next metric of a database, or with InvalidOid of any, and its key.
 * Start with *position at zero.
 */
SharedMetric *
registry_next(int *position, Oid database, MetricKey *key)
{
	while (*position < count_initialized())
	{
		*key = pg_atomic_read_u64(&registry->keys[(*position)++]);
		if (*key != 0 && (!OidIsValid(database) || metric_key_database(*key) == database))
			return metric_at(*position - 1);
	}
	return NULL;
}

/* Return a metric with its boards lock held exclusively, but not settled; NULL if it has none. */
SharedMetric *
registry_lock(MetricKey key)
{
	SharedMetric *shared;

	while ((shared = registry_find(key)) != NULL)
	{
		shared_lock(shared, LW_EXCLUSIVE);
		if (shared->key == key)
			break;
		shared_unlock(shared);
	}
	return shared;
}

/* Set up the first SharedMetric that has never been used, and return its index. */
static int
initialize_next(void)
{
	int index = count_initialized();
	SharedMetric *shared = memset(metric_at(index), 0, sizeof(SharedMetric));

	LWLockInitialize(&shared->lock, control->tranches[TRANCHE_BOARDS]);
	LWLockInitialize(&shared->queue.lock, control->tranches[TRANCHE_QUEUE]);
	queue_init(&shared->queue);
	pg_atomic_init_u64(&shared->activity, 0);
	pg_atomic_init_u32(&shared->waiters, 0);
	pg_atomic_init_u32(&shared->unqueued, 0);
	pg_atomic_init_u64(&shared->rows_scanned, 0);
	pg_atomic_init_u64(&shared->queries_served, 0);
	pg_atomic_init_u64(&shared->queries_fell_back, 0);
	pg_write_barrier();
	pg_atomic_write_u32(&registry->initialized, index + 1);
	return index;
}

/* Release the metrics that have no board.  Without a worker, nobody else finds the dropped ones. */
static void
release_unused(void)
{
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	while ((shared = registry_next(&position, InvalidOid, &key)) != NULL)
		if (shared_try_lock(shared, LW_EXCLUSIVE))
		{
			if (shared->key == key)
				(void) registry_release(shared);
			shared_unlock(shared);
		}
}

/* Give a key an unused SharedMetric, or return false if there is none. */
static bool
add_key(MetricKey key)
{
	int index = registry_count() < count_initialized() ? find_key(0) : -1;
	SharedMetric *shared;

	Assert(LWLockHeldByMeInMode(&registry->lock, LW_EXCLUSIVE));
	if (index < 0 && count_initialized() < MAX_METRICS)
		index = initialize_next();
	if (index < 0)
	{
		release_unused();
		index = find_key(0);
	}
	if (index < 0)
		return false;

	shared = metric_at(index);
	shared_lock(shared, LW_EXCLUSIVE);
	LWLockAcquire(&shared->queue.lock, LW_EXCLUSIVE);
	shared->key = key;
	shared->queue.suspect_until = 0;
	LWLockRelease(&shared->queue.lock);

	history_init(&shared->history);
	shared->directory = (Directory){.unaccounted = true};
	shared->fingerprint = shared->suspected_for = 0;
	shared->condemned = 0;
	shared->rebuilds_asked = 0;
	shared->saved = (SavedBoards){0};
	shared->need = REASON_FIRST;
	shared->stats = (BuildStats){0};
	shared->scans = (ScanStats){0};
	pg_atomic_write_u64(&shared->queries_served, 0);
	pg_atomic_write_u64(&shared->queries_fell_back, 0);
	shared->upkeep = shared->publisher = (OpaqueState){0};
	pg_atomic_write_u64(&registry->keys[index], key);
	pg_atomic_fetch_add_u32(&registry->count, 1);
	shared_unlock(shared);
	return true;
}

/* Return a metric's SharedMetric, registering it if need be.  NULL if the registry is full. */
SharedMetric *
registry_find_or_add(MetricKey key)
{
	SharedMetric *shared;

	while ((shared = registry_find(key)) == NULL)
	{
		bool added;

		LWLockAcquire(&registry->lock, LW_EXCLUSIVE);
		added = find_key(key) >= 0 || add_key(key);
		LWLockRelease(&registry->lock);
		if (!added)
			break;
	}
	return shared;
}

/* Make a SharedMetric unused, unless it has boards, saved ones too, batches or a running build. */
bool
registry_release(SharedMetric *shared)
{
	AssertLockedExclusive(shared);
	if (shared->directory.nodes > 0 || shared_is_loading(shared) || shared->builds > 0 ||
		!queue_close(shared))
		return false;
	pg_atomic_write_u64(&registry->keys[shared - metric_at(0)], 0);
	pg_atomic_fetch_sub_u32(&registry->count, 1);
	shared_note_activity(shared);
	history_give_up(&shared->history, true);
	return true;
}

/* Raise the error for a full registry. */
void
registry_report_full(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a server cannot have more than %d metrics", MAX_METRICS),
			errhint("Untrack the metrics of past events, or use one metric with a board_column."));
}
