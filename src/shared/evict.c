/*-------------------------------------------------------------------------
 *
 * evict.c
 *	  Making room in shared memory, by dropping what is missed least.
 *
 * In this order: memory that is only waiting to be freed; the older part of the
 * histories that no build holds; the boards that were least recently read; and the
 * rest of those histories.
 *
 * An exact order of use would need an exclusive lock for every read.  So each
 * board only notes when it was last read, and the oldest of a sample goes.  With
 * a few dozen boards the sample is all of them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "shared/apply.h"
#include "shared/control.h"
#include "shared/discard.h"
#include "shared/evict.h"
#include "shared/registry.h"

#define SAMPLED_METRICS 64
#define SAMPLED_CELLS 64

/* A commit drops at most so many boards for its batch. */
#define MAX_WRITER_EVICTIONS 256

/* It drops none for a batch that is larger than this part of approx_rank.max_memory. */
#define WRITER_DIVISOR 16

typedef struct Victim
{
	SharedMetric *shared;
	uint64 slice;	  /* where in the directory it was found */
	dsa_pointer node; /* only to compare: it may be gone */
	TimestampTz used_at;
} Victim;

/*
 * Return when a board was last read.  One that is yet to be published counts as the
 * most recent, as dropping it would cost the publisher a scan.
 */
static TimestampTz
last_use(const Directory *directory, BoardNode *node)
{
	if (directory->published && node_is_in(node, LIST_UNPUBLISHED))
		return DT_NOEND;
	return (TimestampTz) pg_atomic_read_u64(&node->used_at);
}

/* Look for a better victim in the next slice of a directory that has any board. */
static void
sample_directory(SharedMetric *shared, Victim *victim)
{
	static uint32 turn;
	const Directory *directory = &shared->directory;
	BoardNode *nodes[SLICE_NODES];

	/* Multiples of the golden ratio spread evenly over the hashes. */
	uint64 cursor =
		directory->table.last_bucket >= SAMPLED_CELLS ? (uint32) (++turn * 2654435769U) : 0;

	for (int count = 0; count == 0 && directory->nodes > 0; cursor %= DIRECTORY_END)
	{
		uint64 slice = cursor;

		count = directory_slice(directory, &cursor, SAMPLED_CELLS, nodes, SLICE_NODES);
		for (int i = 0; i < count; i++)
			if (victim->shared == NULL || last_use(directory, nodes[i]) < victim->used_at)
				*victim = (Victim){.shared = shared,
								   .slice = slice,
								   .node = nodes[i]->self,
								   .used_at = last_use(directory, nodes[i])};
	}
}

/* Take a metric's boards lock.  Without "wait", return false if it is busy. */
static bool
lock_metric(SharedMetric *shared, LWLockMode mode, bool wait)
{
	if (!wait)
		return shared_try_lock(shared, mode);
	shared_lock(shared, mode);
	return true;
}

/* Return the metric after *position in the registry, starting over at its end; NULL if none. */
static SharedMetric *
next_metric(int *position)
{
	MetricKey key;
	SharedMetric *shared = registry_next(position, InvalidOid, &key);

	if (shared != NULL)
		return shared;
	*position = 0;
	return registry_next(position, InvalidOid, &key);
}

/* Free the older part of a history, or with "all" the whole.  False if a build holds all that. */
static bool
give_up_history(SharedMetric *shared, bool all)
{
	bool spare = history_spare(&shared->history, all) > 0;

	AssertLockedExclusive(shared);
	if (spare)
		history_give_up(&shared->history, all);
	return spare;
}

/* Do that for the next metric in turn that has any to spare, or return false if none has. */
static bool
evict_history(bool all, bool wait)
{
	static int position;
	bool freed = false;

	for (int left = registry_count(); left > 0 && !freed; left--)
	{
		SharedMetric *shared = next_metric(&position);

		/* A look without the lock passes over the histories that have no chunk, or just one. */
		if (shared == NULL ||
			shared->history.first == (all ? InvalidDsaPointer : shared->history.last) ||
			!lock_metric(shared, LW_EXCLUSIVE, wait))
			continue;
		freed = give_up_history(shared, all);
		shared_unlock(shared);
	}
	return freed;
}

/* Sample the metrics in turn, going on from where the last call stopped. */
static Victim
choose_victim(bool wait)
{
	static int position;
	Victim victim = {0};
	int sampled = 0;

	for (int left = registry_count(); left > 0 && sampled < SAMPLED_METRICS; left--)
	{
		SharedMetric *shared = next_metric(&position);

		if (shared == NULL || shared->directory.nodes == 0 || !lock_metric(shared, LW_SHARED, wait))
			continue;
		sample_directory(shared, &victim);
		shared_unlock(shared);
		sampled++;
	}
	return victim;
}

/* Sample one metric alone, unless its lock is busy. */
static Victim
choose_own_victim(SharedMetric *shared)
{
	Victim victim = {0};

	if (shared_try_lock(shared, LW_SHARED))
	{
		sample_directory(shared, &victim);
		shared_unlock(shared);
	}
	return victim;
}

/* Drop the chosen board, unless it has gone.  False if there is none, or its lock is busy. */
static bool
evict_board(Victim victim, bool wait)
{
	BoardNode *nodes[SLICE_NODES];
	Directory *directory;
	int count;

	if (victim.shared == NULL || !lock_metric(victim.shared, LW_EXCLUSIVE, wait))
		return false;
	directory = &victim.shared->directory;
	count = directory_slice(directory, &victim.slice, SAMPLED_CELLS, nodes, SLICE_NODES);
	for (int i = 0; i < count; i++)
		if (nodes[i]->self == victim.node)
		{
			apply_drop_board(victim.shared, nodes[i]);
			pg_atomic_fetch_add_u64(&control->evictions, 1);
			break;
		}
	shared_unlock(victim.shared);
	return true;
}

/* Free some memory that costs no board, or return false if there is none. */
static bool
free_spare(bool wait)
{
	return discard_free_some(DISCARD_SLICE) || evict_history(false, wait);
}

/*
 * Take one step towards more free memory, the least harmful that there is.  Return
 * false if nothing is left to free.  Without "wait", pass over locked metrics.
 */
static bool
free_something(bool wait)
{
	return free_spare(wait) || evict_board(choose_victim(wait), wait) || evict_history(true, wait);
}

/* Free some memory, or return false if there is none to be had. */
bool
evict_some(void)
{
	CHECK_FOR_INTERRUPTS();
	return free_something(true);
}

/* Make room for so many bytes beside the reserve, as far as that is possible. */
void
evict_for(Size size)
{
	while (!memory_has_room(size) && evict_some())
		continue;
}

/* The same, but drop no board.  Return true if there is room. */
bool
evict_spare_for(Size size)
{
	while (!memory_has_room(size) && free_spare(true))
		CHECK_FOR_INTERRUPTS();
	return memory_has_room(size);
}

/*
 * Free some memory for a board that a commit is changing, or return false.  No other
 * board goes for it: only a build knows beforehand whether a board can fit at all.
 */
bool
evict_spare_for_commit(SharedMetric *shared)
{
	return give_up_history(shared, false) || free_spare(false);
}

/*
 * Try to make room for a metric's batch, without waiting for any metric's lock.  Only
 * a small batch may cost other metrics their boards.
 */
bool
evict_for_writer(SharedMetric *shared, Size size)
{
	/* A huge one would cost more boards than it saves. */
	if (size > memory_allowed() / WRITER_DIVISOR)
		return false;
	for (int i = 0; i < MAX_WRITER_EVICTIONS && !memory_can_spare(size + BLCKSZ); i++)
	{
		bool freed = size <= BLCKSZ
						 ? free_something(false)
						 : free_spare(false) || evict_board(choose_own_victim(shared), false);

		if (!freed)
			break;
	}
	return memory_can_spare(size + BLCKSZ);
}
