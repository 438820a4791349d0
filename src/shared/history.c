/*-------------------------------------------------------------------------
 *
 * history.c
 *	  A metric's latest settled commits, for builds and for statements.
 *
 * The history is a list of chunks, each with whole commits in the order in which
 * they were settled.  A position counts their bytes, and only rises.
 *
 * A build holds the history, and replays the commits that its snapshot lacks.
 * A statement undoes the commits that its snapshot lacks, the "late" ones.  It
 * holds nothing, so a busy metric keeps its latest commits in any case, as far
 * as memory allows.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "shared/control.h"
#include "shared/history.h"

/* Without a hold, so many changes are kept, which is 5,000 updates, in at most so many bytes. */
#define RECENT_CHANGES 10000
#define RECENT_BYTES ((Size) 2 * 1024 * 1024)

/* They go when there has been no commit for this long. */
#define RECENT_LIFETIME (10 * USECS_PER_SEC)

/* Chunks double from the first size to the usual one.  A larger commit gets its own. */
#define FIRST_CHUNK_SIZE 512
#define USUAL_CHUNK_SIZE 8192

/* Commits follow this header. */
typedef struct Chunk
{
	dsa_pointer previous;
	dsa_pointer next;
	uint64 start;	 /* the position of its first commit */
	Horizon horizon; /* of its commits, and all before them */
	uint32 size;	 /* with this header */
	uint32 length;	 /* of its commits */
	uint32 last;	 /* the offset of its last commit */
	uint32 changes;
} Chunk;

/* A commit's changes follow this header. */
typedef struct Commit
{
	FullTransactionId xid;
	TransactionId completed; /* as in a Horizon of this commit and all before it */
	uint32 length;			 /* of the changes */
	uint32 previous;		 /* the offset of the commit before it, unless it is a chunk's first */
	bool suspect;
} Commit;

static Commit *
commit_at(const Chunk *chunk, uint64 offset)
{
	return (Commit *) ((char *) (chunk + 1) + offset);
}

/* Return the position from which builds need the commits, or the end if none does. */
static uint64
held_from(const History *history)
{
	uint64 from = history->end;

	for (int i = 0; i < 2; i++)
		if (history->holds[i] > 0)
			from = Min(from, history->held_from[i]);
	return from;
}

static bool
is_held(const History *history)
{
	return history->holds[0] + history->holds[1] > 0;
}

/* Return the oldest chunk, unless there is none or a build needs it. */
static const Chunk *
first_unheld(const History *history)
{
	const Chunk *chunk = memory_address(history->first);

	return chunk != NULL && chunk->start + chunk->length <= held_from(history) ? chunk : NULL;
}

/* Free the oldest chunk. */
static void
drop_first(History *history)
{
	dsa_pointer pointer = history->first;
	const Chunk *chunk = memory_address(pointer);
	Chunk *next = memory_address(chunk->next);

	history->first = chunk->next;
	if (next != NULL)
		next->previous = InvalidDsaPointer;
	else
		history->last = InvalidDsaPointer;
	history->start = chunk->start + chunk->length;
	history->dropped = chunk->horizon;
	history->bytes -= memory_charge(chunk->size);
	history->changes -= chunk->changes;
	memory_free(pointer, chunk->size);
}

/* Move the position on, and keep nothing before it.  The running builds are then lost. */
static void
skip(History *history, Size length)
{
	while (DsaPointerIsValid(history->first))
		drop_first(history);
	history->start = history->end += length;
	history->dropped = history->settled;
}

/* Drop the chunks that neither a build nor the latest 5,000 updates need. */
static void
trim(History *history)
{
	const Chunk *chunk;

	while ((chunk = first_unheld(history)) != NULL &&
		   (history->changes - chunk->changes >= RECENT_CHANGES || history->bytes > RECENT_BYTES))
		drop_first(history);
}

/* Start a metric's history.  Nothing is known of the commits so far. */
void
history_init(History *history)
{
	/* No position of an earlier history may be mistaken for one of this. */
	uint64 position = control_new_history_position();
	Horizon earlier = horizon_of_all_commits();

	*history = (History){.start = position,
						 .end = position,
						 .settled = earlier,
						 .dropped = earlier,
						 .unknown = earlier};
}

/*
 * Allocate a chunk, or return InvalidDsaPointer.  Unless a build needs it, it
 * must leave room for boards to grow, and so may take the place of older chunks.
 */
static dsa_pointer
allocate_chunk(History *history, Size size)
{
	uint64 limit = memory_allowed() - memory_allowed() / 32;

	while (memory_used() + size > limit && first_unheld(history) != NULL)
		drop_first(history);
	if (!is_held(history) && (size > RECENT_BYTES || memory_used() + size > limit))
		return InvalidDsaPointer;
	return memory_allocate(size);
}

/* Return the last chunk, after adding one if it lacks room for so many bytes; NULL on failure. */
static Chunk *
make_room(History *history, Size length)
{
	Chunk *last = memory_address(history->last);
	Size size = last != NULL ? Min(2 * (Size) last->size, USUAL_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
	dsa_pointer pointer;
	Chunk *chunk;

	if (last != NULL && sizeof(Chunk) + last->length + length <= last->size)
		return last;
	trim(history);
	size = Max(size, sizeof(Chunk) + length);
	pointer = allocate_chunk(history, size);
	if (!DsaPointerIsValid(pointer))
		return NULL;
	chunk = memory_address(pointer);
	*chunk = (Chunk){.previous = history->last, .start = history->end, .size = size};
	last = memory_address(history->last);
	*(last != NULL ? &last->next : &history->first) = pointer;
	history->last = pointer;
	history->bytes += memory_charge(size);
	return chunk;
}

/* Record a commit that the caller is about to apply to the boards. */
void
history_add_commit(History *history, FullTransactionId xid, const char *changes, uint32 length,
				   bool suspect)
{
	Size size = sizeof(Commit) + length;
	Chunk *chunk = make_room(history, size);
	uint32 count = 0;
	Commit *commit;

	history->idle_since = 0;
	horizon_add_commit(&history->settled, xid);
	if (chunk == NULL)
	{
		skip(history, size);
		return;
	}
	for (uint32 offset = 0; offset < length; count++)
		offset += change_size((const Change *) (changes + offset));
	commit = commit_at(chunk, chunk->length);
	*commit = (Commit){.xid = xid,
					   .completed = history->settled.completed,
					   .length = length,
					   .previous = chunk->last,
					   .suspect = suspect};
	memcpy(commit + 1, changes, length);
	chunk->horizon = history->settled;
	chunk->last = chunk->length;
	chunk->length += size;
	chunk->changes += count;
	history->changes += count;
	history->end += size;
}

/* Record that any transaction so far may have made changes that are not known. */
void
history_break(History *history)
{
	history->settled = history->unknown = horizon_of_all_commits();
	skip(history, sizeof(Commit));
}

/*
 * Keep every commit from now on, as far as memory allows, until history_let_go()
 * gets the result.  Holds are counted in two generations, so that the history
 * can be trimmed even if builds always overlap.
 */
int
history_hold(History *history)
{
	if (history->holds[!history->generation] == 0)
		history->generation = !history->generation;
	if (history->holds[history->generation]++ == 0)
		history->held_from[history->generation] = history->end;
	return history->generation;
}

void
history_let_go(History *history, int hold)
{
	Assert(history->holds[hold] > 0);
	history->holds[hold]--;
	trim(history);
}

/* Return about how many bytes history_give_up() would free. */
Size
history_spare(const History *history, bool all)
{
	const Chunk *last = memory_address(history->last);

	if (first_unheld(history) == NULL)
		return 0;
	return Min(history->bytes - (all ? 0 : memory_charge(last->size)),
			   held_from(history) - history->start + USUAL_CHUNK_SIZE);
}

/* Free the commits that no build holds.  Unless "all", keep the newest chunk for statements. */
void
history_give_up(History *history, bool all)
{
	while (first_unheld(history) != NULL && (all || history->first != history->last))
		drop_first(history);
}

/* Free the history of a metric that has been idle for a while. */
void
history_expire(History *history, TimestampTz now)
{
	if (history->idle_since == 0)
		history->idle_since = now;
	else if (now - history->idle_since > RECENT_LIFETIME)
		history_give_up(history, true);
}

/*
 * Return the change at a cursor and move past it, or return NULL at the end or if
 * the cursor is lost.  The lock may be let go between calls.
 */
const Change *
history_next(const History *history, HistoryCursor *cursor)
{
	const Chunk *chunk;
	const Change *change;

	cursor->lost |= cursor->position < history->start;
	if (cursor->lost || cursor->position == history->end)
		return NULL;
	if (cursor->chunk_start < history->start)
		cursor->chunk = history->first;
	while (chunk = memory_address(cursor->chunk), cursor->position >= chunk->start + chunk->length)
		cursor->chunk = chunk->next;
	cursor->chunk_start = chunk->start;
	if (cursor->position >= cursor->commit_end)
	{
		const Commit *commit = commit_at(chunk, cursor->position - chunk->start);

		Assert(commit->length > 0);
		cursor->xid = commit->xid;
		cursor->suspect = commit->suspect;
		cursor->position += sizeof(Commit);
		cursor->commit_end = cursor->position + commit->length;
	}
	change = (const Change *) commit_at(chunk, cursor->position - chunk->start);
	cursor->position += change_size(change);
	return change;
}

/*
 * Append to "undo" the changes that take one board back to a snapshot.  Return
 * false if that cannot be done: a late commit invalidated the board, or may be
 * missing from the history.  Without "label", return true only if no commit is late.
 *
 * The snapshot sees all commits before position *seen_through, which starts at
 * zero.  This raises it to the first late commit, or to the end.
 *
 * Late commits need not be the last ones, so we go back until we find one that
 * was settled before the snapshot was taken.
 */
bool
history_undo_late(const History *history, Snapshot snapshot, const Label *label,
				  uint64 *seen_through, StringInfo undo)
{
	const Chunk *chunk = memory_address(history->last);
	uint32 offset = chunk != NULL ? chunk->last : 0;
	uint64 first_late = history->end;
	bool reaches = *seen_through >= history->start;
	FullTransactionId oldest;
	List *late_running = NIL;

	if (*seen_through == history->end || horizon_is_plainly_seen(&history->settled, snapshot))
	{
		*seen_through = history->end;
		return true;
	}
	oldest = horizon_oldest_comparable();
	while (chunk != NULL && chunk->start + offset >= *seen_through)
	{
		const Commit *commit = commit_at(chunk, offset);
		TransactionId xid = XidFromFullTransactionId(commit->xid);

		if (snapshot_is_after(snapshot, commit->completed))
		{
			reaches = true;
			break;
		}
		if (FullTransactionIdFollows(commit->xid, oldest) && XidInMVCCSnapshot(xid, snapshot))
		{
			if (label == NULL ||
				!change_collect(commit + 1, commit->length, commit->suspect, *label, true, undo))
				return false;
			if (TransactionIdPrecedes(xid, snapshot->xmax))
				late_running = lappend_oid(late_running, xid);
			first_late = chunk->start + offset;
		}
		if (offset > 0)
			offset = commit->previous;
		else if ((chunk = memory_address(chunk->previous)) != NULL)
			offset = chunk->last;
	}

	/*
	 * Unless the search has shown it, the snapshot must see the commits that we lack.  The
	 * late ones that we found are not among the dropped, as a commit is kept whole or not
	 * at all.  They may still have made other changes, which were never known.
	 */
	reaches = reaches || (horizon_is_seen(&history->dropped, snapshot, late_running) &&
						  horizon_is_seen(&history->unknown, snapshot, NIL));
	list_free(late_running);
	if (reaches)
		*seen_through = first_late;
	return reaches;
}
