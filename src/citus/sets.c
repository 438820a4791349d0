/*-------------------------------------------------------------------------
 *
 * sets.c
 *	  This node's images of the boards that span shards, in shared memory.
 *
 * A board gets a set when it is first read on this node, and keeps it while reads go on.
 * Only the database's refresher fills sets, so they never hold uncommitted rows.
 *
 * The sets are a fixed table, in which a board can have one of a few slots and takes the
 * least recently read.  One lock guards all.  A reader without a set asks the shards
 * itself, so nothing here matters to a right answer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "citus/answer.h"
#include "citus/refresher.h"
#include "citus/sets.h"
#include "shared/control.h"

#define NUM_SETS 4096
#define SLOTS_PER_BOARD 16

/* All sets together take at most this part of approx_rank.max_memory. */
#define MEMORY_DIVISOR 4

/* A set that was read within BUSY_TIME has its top checked often, and the rest less often. */
#define BUSY_TIME (10 * USECS_PER_SEC)
#define TOP_PERIOD (USECS_PER_SEC / 10)
#define FULL_PERIOD USECS_PER_SEC

/* Any other is refreshed seldom, in case a node goes down, and is dropped in the end. */
#define IDLE_PERIOD (10 * USECS_PER_SEC)
#define IDLE_LIFE (600 * USECS_PER_SEC)

/* The reads that end an idle time wait at most this long for the refresher. */
#define WAKING_TIME (USECS_PER_SEC / 2)

/* The cut is so many places below top_size, as entries may leave the top between full rounds. */
#define CUT_SLACK 128

typedef struct Sets
{
	LWLock lock;
	Size bytes; /* of all boards */
	ImageSet slots[NUM_SETS];
} Sets;

static Sets *sets;

/* Return how much of the main shared segment this file and the refresher need. */
Size
sets_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(Sets)) + refresher_shmem_size();
}

/* Set up that memory, or find it. */
void
sets_shmem_init(void)
{
	bool found;

	refresher_shmem_init();
	sets = ShmemInitStruct("approx_rank image sets", sizeof(Sets), &found);
	if (found)
		return;
	memset(sets, 0, sizeof(Sets));
	LWLockInitialize(&sets->lock, control->tranches[TRANCHE_SETS]);
	for (int i = 0; i < NUM_SETS; i++)
	{
		pg_atomic_init_u64(&sets->slots[i].read_at, 0);
		pg_atomic_init_u64(&sets->slots[i].woken_at, 0);
	}
}

/* Return a time that readers write under the shared lock. */
static TimestampTz
read_time(pg_atomic_uint64 *time)
{
	return (TimestampTz) pg_atomic_read_u64(time);
}

/* Is "now" less than "span" from "since"?  Another process may have read the clock after us. */
static bool
is_within(TimestampTz since, int64 span, TimestampTz now)
{
	return now - since < span && since - now < span;
}

/* Return a set's label, which points into shared memory. */
static Label
set_label(const ImageSet *set)
{
	return (Label){.bytes = set->label_length > 0 ? memory_address(set->label) : NULL,
				   .length = set->label_length};
}

/* Return a set's images, of which it must have some. */
const SetImage *
sets_images(const ImageSet *set)
{
	return memory_address(set->images);
}

/* Return the hash that chooses a board's slots. */
static uint32
hash_board(MetricKey key, Label label)
{
	return hash_combine(murmurhash32((uint32) key), label_hash(label));
}

/* Return one of the slots that a board with this hash can have. */
static ImageSet *
slot_of(uint32 hash, int index)
{
	return &sets->slots[(hash + index) % NUM_SETS];
}

/* Return a board's set, or NULL.  The caller holds the lock. */
static ImageSet *
find_set(MetricKey key, uint64 fingerprint, Label label)
{
	uint32 hash = hash_board(key, label);

	for (int i = 0; i < SLOTS_PER_BOARD; i++)
	{
		ImageSet *set = slot_of(hash, i);

		if (set->key == key && set->hash == hash && set->fingerprint == fingerprint &&
			label_equal(set_label(set), label))
			return set;
	}
	return NULL;
}

/* Free an image's board, if it has one. */
static void
free_board(SetImage *image)
{
	if (!DsaPointerIsValid(image->board))
		return;
	memory_free(image->board, image->size);
	sets->bytes -= image->size;
	image->board = InvalidDsaPointer;
}

/* Free a set's images, so that its readers ask the shards.  The lock is held exclusively. */
static void
free_images(ImageSet *set)
{
	int count = set->nimages;

	set->nimages = 0;
	for (int i = 0; i < count; i++)
		free_board((SetImage *) memory_address(set->images) + i);
	if (count > 0)
		memory_free(set->images, count * sizeof(SetImage));
}

/* Make a slot unused.  The lock is held exclusively. */
static void
free_set(ImageSet *set)
{
	if (set->key == 0)
		return;
	set->key = 0;
	free_images(set);
	if (set->label_length > 0)
		memory_free(set->label, set->label_length);
	pg_atomic_write_u64(&set->read_at, 0);
}

/* Give a board a set with no images yet, unless all of its slots are busy or memory is short. */
static void
add_set(const Metric *metric, Label label, TimestampTz now)
{
	uint32 hash = hash_board(metric->key, label);
	ImageSet *set = slot_of(hash, 0);

	LWLockAcquire(&sets->lock, LW_EXCLUSIVE);
	for (int i = 1; i < SLOTS_PER_BOARD; i++)
		if (read_time(&slot_of(hash, i)->read_at) < read_time(&set->read_at))
			set = slot_of(hash, i);
	if (find_set(metric->key, metric->fingerprint, label) == NULL &&
		!is_within(read_time(&set->read_at), BUSY_TIME, now) && memory_has_room(label.length))
	{
		free_set(set);
		set->label = label.length > 0 ? memory_allocate(label.length) : InvalidDsaPointer;
		if (label.length == 0 || DsaPointerIsValid(set->label))
		{
			if (label.length > 0)
				memcpy(memory_address(set->label), label.bytes, label.length);
			set->label_length = label.length;
			set->fingerprint = metric->fingerprint;
			set->hash = hash;
			set->failing = false;
			set->as_of = set->tried_at = 0;
			pg_atomic_write_u64(&set->read_at, now);
			set->key = metric->key;
		}
	}
	LWLockRelease(&sets->lock);
}

/* Note a read of a set, and return true if it should wait for the refresher to catch up. */
static bool
note_read(ImageSet *set, TimestampTz now)
{
	TimestampTz read_at = read_time(&set->read_at);
	TimestampTz woken_at;

	if (!is_within(read_at, BUSY_TIME, now))
		pg_atomic_write_u64(&set->woken_at, now);
	if (!is_within(read_at, TOP_PERIOD, now))
		pg_atomic_exchange_u64(&set->read_at, now);
	woken_at = read_time(&set->woken_at);
	return set->as_of < woken_at && !set->failing && is_within(woken_at, WAKING_TIME, now);
}

/*
 * Return a board's set for reading, until sets_close().  Return NULL if it has no images,
 * or nobody is refreshing them.  It will then have some soon.
 */
const ImageSet *
sets_open(const Metric *metric, Label label)
{
	for (;;)
	{
		TimestampTz now = GetCurrentTimestamp();
		ImageSet *set;
		bool usable;

		LWLockAcquire(&sets->lock, LW_SHARED);
		set = find_set(metric->key, metric->fingerprint, label);
		usable = set != NULL && set->nimages > 0 && refresher_is_running();
		if (set != NULL && !note_read(set, now) && usable)
			return set;
		LWLockRelease(&sets->lock);
		if (set == NULL)
			add_set(metric, label, now);
		if (set == NULL || usable || !refresher_is_running())
			refresher_wake();
		if (!usable)
			return NULL;
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 1, PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Unlock the set that sets_open() returned. */
void
sets_close(void)
{
	LWLockRelease(&sets->lock);
}

/* Is a set of this database's? */
static bool
is_ours(const ImageSet *set)
{
	return set->key != 0 && metric_key_database(set->key) == MyDatabaseId;
}

/* Return the order for a set if a round is due, and otherwise NULL. */
static SetOrder *
order_if_due(ImageSet *set, TimestampTz now)
{
	bool busy = is_within(read_time(&set->read_at), BUSY_TIME, now);
	bool woken = read_time(&set->woken_at) > set->tried_at;
	int64 period = set->failing || set->nimages == 0 ? FULL_PERIOD : TOP_PERIOD;
	Size size = set->nimages * sizeof(SetImage);
	SetOrder *order;

	if (!woken && is_within(set->tried_at, busy ? period : IDLE_PERIOD, now))
		return NULL;
	order = palloc(sizeof(SetOrder));
	*order = (SetOrder){.key = set->key,
						.fingerprint = set->fingerprint,
						.label = label_copy(set_label(set)),
						.only_top =
							!woken && set->nimages > 0 && is_within(set->as_of, FULL_PERIOD, now),
						.cut = set->cut,
						.nimages = set->nimages,
						.images = size > 0 ? memcpy(palloc(size), sets_images(set), size) : NULL};
	return order;
}

/*
 * Return SetOrders for this database's sets that are due, and drop the unread.  *any
 * says if some stay.
 */
List *
sets_due(TimestampTz now, bool *any)
{
	List *orders = NIL;
	List *unread = NIL;
	ListCell *cell;

	*any = false;
	LWLockAcquire(&sets->lock, LW_SHARED);
	for (int i = 0; i < NUM_SETS; i++)
	{
		ImageSet *set = &sets->slots[i];
		SetOrder *order = is_ours(set) ? order_if_due(set, now) : NULL;

		*any |= is_ours(set);
		if (order != NULL && now - read_time(&set->read_at) > IDLE_LIFE && !set->failing)
			unread = lappend(unread, order);
		else if (order != NULL)
			orders = lappend(orders, order);
	}
	LWLockRelease(&sets->lock);
	foreach(cell, unread)
		sets_drop(lfirst(cell));
	return orders;
}

/* Return a key that top_size entries of a set surely reach, and some more; or zero. */
static BoardKey
find_cut(const ImageSet *set, int top_size)
{
	const SetImage *images = sets_images(set);
	BoardKey cut = 0;

	for (BoardKey bit = BOARD_KEY_SIGN; bit != 0; bit >>= 1)
	{
		int64 reached = 0;

		for (int i = 0; i < set->nimages && reached < top_size + CUT_SLACK; i++)
			if (images[i].token != 0)
				reached += board_better(memory_address(images[i].board), (cut | bit) - 1).least;
		if (reached >= top_size + CUT_SLACK)
			cut |= bit;
	}
	return cut;
}

/* Work out a set's signatures, and first its cut if asked.  Readers use neither. */
static void
sign_set(const SetOrder *order, int top_size, bool new_cut)
{
	ImageSet *set;

	LWLockAcquire(&sets->lock, LW_SHARED);
	set = find_set(order->key, order->fingerprint, order->label);
	if (set != NULL && set->nimages > 0 && new_cut)
		set->cut = find_cut(set, top_size);
	for (int i = 0; set != NULL && i < set->nimages; i++)
	{
		SetImage *image = (SetImage *) memory_address(set->images) + i;

		image->signature = image->token != 0 ? answer_top_signature(memory_address(image->board),
																	top_size, set->cut)
											 : 0;
	}
	LWLockRelease(&sets->lock);
}

/* Put a shard's board in an image that has none.  Return false if there is no room. */
static bool
fill_image(SetImage *image, const ShardImage *from)
{
	*image = (SetImage){.shard = from->shard, .token = from->token};
	if (from->board == NULL)
		return true;
	image->size = board_size(from->board);
	if (sets->bytes + image->size > memory_allowed() / MEMORY_DIVISOR ||
		!memory_has_room(image->size) ||
		!DsaPointerIsValid(image->board = memory_allocate(image->size)))
		return false;
	sets->bytes += image->size;
	memcpy(memory_address(image->board), from->board, image->size);
	return true;
}

/*
 * Replace a set's images that have changed, or all if the order had
 * none.  False if there is no room.
 */
static bool
replace_images(ImageSet *set, const SetOrder *order, const ShardImage *images, int count)
{
	SetImage *stored;

	if (order->nimages == 0)
	{
		free_images(set);
		set->images = count > 0 ? memory_allocate(count * sizeof(SetImage)) : InvalidDsaPointer;
		if (!DsaPointerIsValid(set->images))
			return false;
		memset(memory_address(set->images), 0, count * sizeof(SetImage));
		set->nimages = count;
	}
	if (set->nimages != count)
		return false;
	stored = memory_address(set->images);
	for (int i = 0; i < count; i++)
	{
		if (order->nimages > 0 && !images[i].changed)
			continue;
		free_board(&stored[i]);
		if (!fill_image(&stored[i], &images[i]))
			return false;
	}
	return true;
}

/*
 * Store the replies of a round.  They are for the order's shards, or for any if the
 * order has no images.  Should an error come in between, the set is left without images.
 */
void
sets_store(const SetOrder *order, const ShardImage *images, int count, int top_size,
		   TimestampTz began_at)
{
	bool changed = order->nimages == 0;
	ImageSet *volatile set;

	for (int i = 0; i < count; i++)
		changed |= images[i].changed;
	LWLockAcquire(&sets->lock, LW_EXCLUSIVE);
	set = find_set(order->key, order->fingerprint, order->label);
	PG_TRY();
	{
		if (set != NULL && !replace_images(set, order, images, count))
			free_images(set);
	}
	PG_CATCH();
	{
		free_images(set);
		PG_RE_THROW();
	}
	PG_END_TRY();
	if (set != NULL)
	{
		set->version = changed ? control_new_identity() : set->version;
		set->failing = false;
		set->tried_at = began_at;
		set->as_of = order->only_top ? set->as_of : began_at;
	}
	LWLockRelease(&sets->lock);
	if (changed)
		sign_set(order, top_size, !order->only_top);
}

/* Note that a round has failed.  Without images, readers meet the error themselves. */
void
sets_note_failure(const SetOrder *order, bool keep_images, TimestampTz began_at)
{
	ImageSet *set;

	LWLockAcquire(&sets->lock, LW_EXCLUSIVE);
	set = find_set(order->key, order->fingerprint, order->label);
	if (set != NULL)
	{
		if (!keep_images)
			free_images(set);
		set->failing = set->nimages > 0;
		set->tried_at = began_at;
	}
	LWLockRelease(&sets->lock);
}

/* Drop an order's set. */
void
sets_drop(const SetOrder *order)
{
	ImageSet *set;

	LWLockAcquire(&sets->lock, LW_EXCLUSIVE);
	set = find_set(order->key, order->fingerprint, order->label);
	if (set != NULL)
		free_set(set);
	LWLockRelease(&sets->lock);
}

/* Drop all of this database's sets. */
void
sets_drop_all(void)
{
	LWLockAcquire(&sets->lock, LW_EXCLUSIVE);
	for (int i = 0; i < NUM_SETS; i++)
		if (is_ours(&sets->slots[i]))
			free_set(&sets->slots[i]);
	LWLockRelease(&sets->lock);
}
