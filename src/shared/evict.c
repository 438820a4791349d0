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
#include "shared/evict.h"
#include "shared/registry.h"

#define SAMPLED_METRICS 64
#define SAMPLED_CELLS 64

/* Boards leave this part of approx_rank.max_memory to queues, histories and their own growth. */
#define RESERVE_DIVISOR 16

/* A commit drops at most so many boards for its batch. */
#define MAX_WRITER_EVICTIONS 256

typedef struct Victim
{
	SharedMetric *shared;
	uint64 slice;	  /* where in the directory it was found */
	dsa_pointer node; /* only to compare: it may be gone */
	TimestampTz used_at;
} Victim;

/* Can a board of this size be added without touching the reserve? */
bool
evict_has_room(Size size)
{
	return memory_used() + size <= memory_allowed() - memory_allowed() / RESERVE_DIVISOR;
}

/* Dropping a board that is yet to be published costs the publisher a scan, so it goes last. */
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
	uint64 cursor = directory->capacity > SAMPLED_CELLS ? (uint32) (++turn * 2654435769U) : 0;

	for (int count = 0; count == 0 && directory->nodes > 0; cursor %= DIRECTORY_END)
	{
		uint64 slice = cursor;

		count = directory_slice(directory, &cursor, SAMPLED_CELLS, nodes, SLICE_NODES);
		for (int i = 0; i < count; i++)
			if (victim->shared == NULL || last_use(directory, nodes[i]) < victim->used_at)
				*victim = (Victim){shared, slice, nodes[i]->self, last_use(directory, nodes[i])};
	}
}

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
evict(bool wait)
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
			directory_shrink(directory);
			pg_atomic_fetch_add_u64(&control->evictions, 1);
			break;
		}
	shared_unlock(victim.shared);
	return true;
}

bool
evict_one_board(void)
{
	CHECK_FOR_INTERRUPTS();
	return evict(true);
}

/* Drop boards until one of this size fits beside the reserve, or none is left. */
void
evict_for(Size size)
{
	while (!evict_has_room(size) && evict_one_board())
		continue;
}

/* Try to make room for a small batch, without waiting for any lock. */
bool
evict_for_writer(Size size)
{
	Size needed = size + BLCKSZ;

	/* A large one would cost more boards than it saves. */
	if (size > memory_allowed() / RESERVE_DIVISOR)
		return false;
	for (int i = 0; memory_used() + needed > memory_allowed(); i++)
		if (i == MAX_WRITER_EVICTIONS || !evict(false))
			return false;
	return true;
}
