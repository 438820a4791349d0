/*-------------------------------------------------------------------------
 *
 * evict.c
 *	  Making room by dropping the boards that were least recently used.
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

/* Sample the metrics in turn, going on from where the last call stopped. */
static Victim
choose_victim(bool wait)
{
	static int position;
	Victim victim = {0};
	int sampled = 0;

	for (int left = registry_count(); left > 0 && sampled < SAMPLED_METRICS; left--)
	{
		MetricKey key;
		SharedMetric *shared = registry_next(&position, InvalidOid, &key);

		if (shared == NULL)
		{
			position = 0;
			shared = registry_next(&position, InvalidOid, &key);
		}
		if (shared == NULL || shared->directory.nodes == 0 || !lock_metric(shared, LW_SHARED, wait))
			continue;
		sample_directory(shared, &victim);
		shared_unlock(shared);
		sampled++;
	}
	return victim;
}

/* Drop one board, or return false if there is none to be had. */
static bool
evict_board(bool wait)
{
	Victim victim = choose_victim(wait);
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

/*
 * Take one step towards more free memory, the least harmful that there is.  Return
 * false if nothing is left to free.  Without "wait", pass over locked metrics.
 */
static bool
free_something(bool wait)
{
	return discard_free_some(DISCARD_SLICE) || evict_board(wait);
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
	while (!memory_has_room(size) && discard_free_some(DISCARD_SLICE))
		CHECK_FOR_INTERRUPTS();
	return memory_has_room(size);
}

/* Try to make room for a small batch, without waiting for any metric's lock. */
bool
evict_for_writer(Size size)
{
	/* A large one would cost more boards than it saves. */
	if (size > memory_allowed() / WRITER_DIVISOR)
		return false;
	for (int i = 0; !memory_can_spare(size + BLCKSZ); i++)
		if (i == MAX_WRITER_EVICTIONS || !free_something(false))
			return false;
	return true;
}
