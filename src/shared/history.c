/*-------------------------------------------------------------------------
 *
 * history.c
 *	  A metric's latest settled changes, for builds and for statements.
 *
 * The history is a sequence of Change records, addressed by a position that only
 * rises.  A position also names a state of the metric: two reads at the same
 * position see the same entries.
 *
 * A build holds the history, and replays the commits that its snapshot lacks.
 * A statement undoes the latest ones, to take a second board back to the moment
 * of its first.  For that a metric with several boards keeps a little history
 * even when no build holds it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/history.h"

/* Without a hold, the older half goes when there is more than this. */
#define MAX_RECENT_BYTES ((Size) 256 * 1024)

/* Without a hold, a larger batch is not kept at all. */
#define MAX_RECENT_BATCH ((Size) 512 * 1024)

#define RECENT_LIFETIME (10 * USECS_PER_SEC)
#define FIRST_BYTES 4096

static bool
is_held(const History *history)
{
	return history->holds[0] + history->holds[1] > 0;
}

void
history_free(SharedMetric *shared)
{
	History *history = &shared->history;
	History old = *history;

	history->start = history->end;
	history->data = InvalidDsaPointer;
	history->capacity = 0;
	history->keeping = false;
	if (old.capacity > 0)
		memory_free(old.data, old.capacity);
}

/* Drop the older records that no build holds, if that is at least half of all. */
static void
trim(History *history)
{
	uint64 from = history->end - MAX_RECENT_BYTES / 2;
	char *data = memory_address(history->data);

	for (int i = 0; i < 2; i++)
		if (history->holds[i] > 0)
			from = Min(from, history->held_from[i]);
	if (from <= history->start || from - history->start < history->end - from)
		return;
	memmove(data, data + (from - history->start), history->end - from);
	history->start = from;
}

/* Make room for more bytes.  Unless a build needs them, boards come first. */
static bool
reserve(History *history, Size more)
{
	History old = *history;
	Size length = history->end - history->start;
	Size capacity = Max(length + length / 2 + more, FIRST_BYTES);
	dsa_pointer data;

	if (length + more <= history->capacity)
		return true;
	if (!is_held(history) && memory_used() + capacity > memory_allowed() - memory_allowed() / 32)
		return false;
	data = memory_allocate(capacity);
	if (!DsaPointerIsValid(data))
		return false;
	if (length > 0)
		memcpy(memory_address(data), memory_address(old.data), length);
	history->data = data;
	history->capacity = capacity;
	if (old.capacity > 0)
		memory_free(old.data, old.capacity);
	return true;
}

/* Advance the position by a record, and return where to write it; NULL if it is not kept. */
static Change *
append(SharedMetric *shared, Size size)
{
	History *history = &shared->history;
	bool kept = history->keeping && reserve(history, size);

	AssertLockedExclusive(shared);
	history->end += size;
	if (kept)
		return (Change *) ((char *) memory_address(history->data) +
						   (history->end - size - history->start));
	history_free(shared);
	return NULL;
}

/*
 * Start on the records of a commit, which take "length" bytes.  The xid is zero
 * when all boards are invalidated outside a commit.  No statement can undo that,
 * and it may be the recovery from a shortage, so it is kept only for builds.
 */
void
history_begin_commit(SharedMetric *shared, uint64 full_xid, Size length)
{
	History *history = &shared->history;

	history->idle_since = 0;
	if (history->end - history->start > MAX_RECENT_BYTES)
		trim(history);
	history->keeping = is_held(history) ||
					   (shared->directory.labelled && full_xid != 0 && length <= MAX_RECENT_BATCH);
	history_add(shared, &(Change){.key = full_xid, .kind = CHANGE_COMMIT});
}

void
history_add(SharedMetric *shared, const Change *change)
{
	Change *record = append(shared, change_size(change));

	if (record != NULL)
		memcpy(record, change, change_size(change));
}

/* Record what an addition is about to push off a board's list, so that it can be undone. */
void
history_add_note(SharedMetric *shared, const Board *board, const Change *addition)
{
	BoardEntry entry;
	Label label;
	Size size;
	Change *record;

	if (!shared->history.keeping)
		return;
	entry = change_entry(addition);
	label = change_label(addition);
	size = board_note_size(board, &entry);
	if (size == 0 || size > MAX_RECENT_BATCH)
		return;
	record = append(shared, MAXALIGN(offsetof(Change, bytes) + size + label.length));
	if (record == NULL)
		return;
	*record = (Change){.id_length = size, .kind = CHANGE_NOTE, .label_length = label.length};
	board_note_write(board, &entry, record->bytes);
	if (label.length > 0)
		memcpy(record->bytes + size, label.bytes, label.length);
}

/*
 * Keep every change from now on, as far as memory allows, until
 * history_let_go() gets the result.  Holds are counted in two generations, so
 * that the history can be trimmed even if builds always overlap.
 */
int
history_hold(SharedMetric *shared)
{
	History *history = &shared->history;

	AssertLockedExclusive(shared);
	if (history->holds[!history->generation] == 0)
		history->generation = !history->generation;
	if (history->holds[history->generation]++ == 0)
		history->held_from[history->generation] = history->end;
	return history->generation;
}

void
history_let_go(SharedMetric *shared, int hold)
{
	History *history = &shared->history;

	AssertLockedExclusive(shared);
	Assert(history->holds[hold] > 0);
	history->holds[hold]--;
	if (!is_held(history) &&
		(!shared->directory.labelled || history->capacity > 2 * MAX_RECENT_BATCH))
		history_free(shared);
}

/* Free the history of a metric that has been idle for a while. */
void
history_expire(SharedMetric *shared, TimestampTz now)
{
	History *history = &shared->history;

	AssertLockedExclusive(shared);
	if (history->idle_since == 0)
		history->idle_since = now;
	else if (now - history->idle_since > RECENT_LIFETIME && !is_held(history))
		history_free(shared);
}

/* Return the records from an earlier position up to History.end, or NULL if some are gone. */
const char *
history_since(const SharedMetric *shared, uint64 position)
{
	const History *history = &shared->history;

	AssertLocked(shared);
	if (position < history->start || position >= history->end)
		return NULL;
	return (const char *) memory_address(history->data) + (position - history->start);
}
