/*-------------------------------------------------------------------------
 *
 * overlay.c
 *	  A board with this transaction's own changes.
 *
 * A loop that writes and ranks in turn adds to its last result, for as long as no
 * other transaction changes the board beneath it and no savepoint of its own is
 * rolled back.
 *
 * Readers index the log by board as they need it.  So writers pay nothing, and a
 * statement that reads ten thousand boards passes over the log once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "read/cache.h"
#include "read/overlay.h"

/* Applying a change to a tree costs about as much as copying so many of its entries. */
#define ENTRIES_PER_CHANGE 25

typedef struct LoggedChange
{
	uint32 offset; /* in Pending.log */
	CommandId command;
} LoggedChange;

/* One board's changes, in the log's order */
typedef struct BoardLog
{
	LoggedChange *changes;
	Size count;
	Size capacity;
	LocalVersion base; /* the last that they were applied to ... */
	Size repeats;	   /* ... and how many were applied to it again, for lack of a kept result */
} BoardLog;

typedef struct LogIndex
{
	MemoryContext context;
	Map *by_label;
	uint64 log_identity;
	Size offset; /* how far it has got */
	Size mark;
} LogIndex;

/* Return the log's index, which is started anew if the log has done other than grow. */
static LogIndex *
current_index(Pending *pending)
{
	MemoryContext context;
	LogIndex *index = pending->index;

	if (index != NULL && index->log_identity == pending->log_identity)
		return index;
	pending->index = NULL;
	if (index != NULL)
		MemoryContextDelete(index->context);
	context = AllocSetContextCreate(GetMemoryChunkContext(pending), "approx_rank pending index",
									ALLOCSET_START_SMALL_SIZES);
	index = MemoryContextAlloc(context, sizeof(LogIndex));
	*index = (LogIndex){context, map_create(context), pending->log_identity, 0, 0};
	pending->index = index;
	return index;
}

static void
add_to_index(LogIndex *index, Label label, LoggedChange change)
{
	BoardLog *log = map_get(index->by_label, 0, label);

	if (log == NULL)
	{
		log = MemoryContextAlloc(index->context, sizeof(BoardLog));
		*log = (BoardLog){.changes = MemoryContextAlloc(index->context, 2 * sizeof(LoggedChange)),
						  .capacity = 2};
		map_put(index->by_label, 0, label, log);
	}
	if (log->count == log->capacity)
	{
		log->changes = repalloc(log->changes, 2 * log->capacity * sizeof(LoggedChange));
		log->capacity *= 2;
	}
	log->changes[log->count++] = change;
}

/* Return a board's changes in the log, or NULL if it has none. */
static BoardLog *
board_log(Pending *pending, Label label)
{
	LogIndex *index = current_index(pending);

	while (index->offset < pending->length)
	{
		const Change *change = (const Change *) (pending->log + index->offset);

		while (index->mark + 1 < pending->nmarks &&
			   pending->marks[index->mark + 1].offset <= index->offset)
			index->mark++;
		add_to_index(index, change_label(change),
					 (LoggedChange){index->offset, pending->marks[index->mark].command});
		index->offset += change_size(change);
	}
	return map_get(index->by_label, 0, label);
}

/* Does the log have any change to a board? */
bool
overlay_has_changes(Pending *pending, Label label)
{
	return board_log(pending, label) != NULL;
}

/*
 * Return the changes of commands in [from, before) not yet applied, and advance
 * *origin past them.
 */
static const Change **
select_changes(const Pending *pending, const BoardLog *log, CommandId from, CommandId before,
			   LocalOrigin *origin, Size *count)
{
	const Change **changes =
		(const Change **) palloc((log->count - origin->overlay.changes) * sizeof(Change *));

	*count = 0;
	for (Size i = origin->overlay.changes; i < log->count; i++)
	{
		LoggedChange logged = log->changes[i];

		if (logged.command >= before)
			origin->overlay.log_identity = 0;
		else if (logged.command >= from)
		{
			changes[(*count)++] = (const Change *) (pending->log + logged.offset);
			origin->overlay.newest = Max(origin->overlay.newest, logged.command);
		}
	}
	origin->overlay.changes = log->count;
	return changes;
}

/*
 * A result that pins a shared tree cannot be kept, so each statement applies all
 * changes again.  Once that has cost as much as a copy of the tree, make the copy.
 */
static void
unpin_if_repeated(LocalBoard *local, BoardLog *log, LocalVersion base, Size count)
{
	log->repeats = local_version_equal(log->base, base) ? log->repeats + count : 0;
	log->base = base;
	if (log->repeats * ENTRIES_PER_CHANGE > (Size) board_listed(local->board))
		local->pins = !board_unshare(local->board);
}

/*
 * Replace the board at *held by one that also has the changes of the commands in
 * [from, before).  Return false if the result cannot be served.
 */
bool
overlay_board(LocalBoard **held, Pending *pending, Label label, CommandId from, CommandId before)
{
	BoardLog *log = board_log(pending, label);
	LocalOrigin origin = {
		.overlay = {.base = (*held)->version, .log_identity = pending->log_identity}};
	LocalBoard *last = cache_find(CACHE_OVERLAY, pending->key, label);
	const Change **changes;
	Size count;
	bool servable = true;

	if (log == NULL)
		return true;
	if (last != NULL && local_version_equal(last->origin.overlay.base, origin.overlay.base) &&
		last->origin.overlay.log_identity == pending->log_identity &&
		last->origin.overlay.newest < before)
	{
		origin = last->origin;
		local_board_replace(held, local_board_retain(last));
	}
	changes = select_changes(pending, log, from, before, &origin, &count);
	if (count > 0)
	{
		/* Without the cache's reference, the last result can be changed in place. */
		cache_remove(CACHE_OVERLAY, pending->key, label);
		servable = local_board_apply(held, changes, count) && !board_is_short((*held)->board);
		(*held)->origin = origin;
		if (servable && (*held)->pins)
			unpin_if_repeated(*held, log, origin.overlay.base, count);
		if (servable && !(*held)->pins)
			cache_store(CACHE_OVERLAY, pending->key, label, local_board_retain(*held));
	}
	pfree((void *) changes);
	return servable;
}
