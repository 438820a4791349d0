/*-------------------------------------------------------------------------
 *
 * pending.c
 *	  This transaction's changes, until it commits.
 *
 * A subtransaction's id is above those of all that began before it, and what it
 * wrote is at the end of the log.  So its abort cuts the log short, and its
 * commit needs nothing.  Nothing here fails for want of memory: the log is
 * discarded instead, and the commit then voids the metric.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "shared/registry.h"
#include "write/pending.h"

/* For all metrics together.  Staging may take as much again. */
#define MAX_PENDING_BYTES ((Size) 16 * 1024 * 1024)
#define FIRST_BYTES 128

/* A batch of fewer changes is never worth a rebuild; an update makes two. */
#define MIN_BULK_CHANGES 20000

uint64 pending_epoch = 1;

static MemoryContext pending_context;
static Pending *pendings;
static Size pending_bytes;
static uint64 last_identity;

Pending *
pending_first(void)
{
	return pendings;
}

Pending *
pending_find(MetricKey key)
{
	Pending *pending = pendings;

	while (pending != NULL && pending->key != key)
		pending = pending->next;
	return pending;
}

Pending *
pending_open(MetricKey key)
{
	Pending *pending = pending_find(key);

	if (pending != NULL)
		return pending;
	if (unlikely(pending_context == NULL))
		pending_context = AllocSetContextCreate(TopMemoryContext, "approx_rank pending changes",
												ALLOCSET_DEFAULT_SIZES);
	pending = MemoryContextAlloc(pending_context, sizeof(Pending));
	*pending = (Pending){.key = key, .log_identity = ++last_identity, .next = pendings};
	pendings = pending;
	return pending;
}

static void
void_since(Pending *pending, BuildReason reason, SubTransactionId subtransaction)
{
	if (pending->voids == REASON_NONE || subtransaction < pending->voided_in)
	{
		pending->voids = reason;
		pending->voided_in = subtransaction;
	}
}

static void
release(void *memory, Size capacity)
{
	if (memory != NULL)
		pfree(memory);
	pending_bytes -= capacity;
}

static void
discard_log(Pending *pending, CommandId command)
{
	void_since(pending, REASON_BULK_CHANGE, GetCurrentSubTransactionId());
	for (Size i = 0; i < pending->nmarks; i++)
	{
		void_since(pending, REASON_BULK_CHANGE, pending->marks[i].subtransaction);
		command = Max(command, pending->marks[i].command);
	}
	release(pending->log, pending->capacity);
	release(pending->marks, pending->marks_capacity);
	pending->log = NULL;
	pending->marks = NULL;
	pending->length = pending->capacity = pending->nmarks = pending->marks_capacity = 0;
	pending->complete_from = command + 1;
	pending->log_identity = ++last_identity;
}

/* The same bytes in a block with room for "needed", or NULL. */
static void *
enlarge(void *memory, Size used, Size *capacity, Size needed)
{
	Size room = MAX_PENDING_BYTES - (pending_bytes - *capacity);
	Size wanted = Min(Max(Max(2 * *capacity, FIRST_BYTES), needed), room);
	void *larger = wanted < needed
					   ? NULL
					   : MemoryContextAllocExtended(pending_context, wanted, MCXT_ALLOC_NO_OOM);

	if (larger == NULL)
		return NULL;
	if (used > 0)
		memcpy(larger, memory, used);
	release(memory, *capacity);
	pending_bytes += wanted;
	*capacity = wanted;
	return larger;
}

static bool
mark_command(Pending *pending, CommandId command)
{
	PendingMark mark = {GetCurrentSubTransactionId(), command, pending->length};
	Size used = pending->nmarks * sizeof(PendingMark);

	if (used > 0 && pending->marks[pending->nmarks - 1].command == command &&
		pending->marks[pending->nmarks - 1].subtransaction == mark.subtransaction)
		return true;
	if (used + sizeof(mark) > pending->marks_capacity)
	{
		PendingMark *marks =
			enlarge(pending->marks, used, &pending->marks_capacity, used + sizeof(mark));

		if (marks == NULL)
			return false;
		pending->marks = marks;
	}
	pending->marks[pending->nmarks++] = mark;
	return true;
}

/* Is a rebuild cheaper than applying so many changes? */
bool
pending_is_bulk(const Pending *pending, Size changes)
{
	SharedMetric *shared;
	int64 entries = 0;

	if (changes <= MIN_BULK_CHANGES)
		return false;
	shared = registry_lock(pending->key);
	if (shared != NULL)
	{
		entries = shared->directory.entries;
		shared_unlock(shared);
	}
	return (int64) changes / 2 > entries / 10;
}

/* One command that is a bulk change by itself need not fill the log first. */
static bool
make_room(Pending *pending, Size size)
{
	char *log;

	if (pending->length + size <= pending->capacity)
		return true;
	if (pending_is_bulk(pending,
						(pending->length - pending->marks[pending->nmarks - 1].offset) / size))
		return false;
	log = enlarge(pending->log, pending->length, &pending->capacity, pending->length + size);
	if (log != NULL)
		pending->log = log;
	return log != NULL;
}

/* Takes note that a command is writing; true if the log does without its changes. */
bool
pending_passes_over(Pending *pending, CommandId command)
{
	/* That command was still writing, perhaps, when the build read its rows. */
	if (unlikely(command < pending->built_at))
	{
		pending->table_resets++;
		pending->built_at = FirstCommandId;
	}
	if (likely(command >= pending->complete_from))
		return false;
	void_since(pending, REASON_BULK_CHANGE, GetCurrentSubTransactionId());
	return true;
}

void
pending_note(Pending *pending, CommandId command, Label label, const BoardEntry *entry, bool adds)
{
	Size size = change_size_for(label, entry);

	if (pending_passes_over(pending, command))
		return;
	if (!mark_command(pending, command) || !make_room(pending, size))
	{
		discard_log(pending, command);
		return;
	}
	change_write((Change *) (pending->log + pending->length), label, entry, adds);
	pending->length += size;
}

/* The table's entries changed in a way that row triggers do not report. */
void
pending_invalidate(MetricKey key)
{
	Pending *pending = pending_open(key);

	void_since(pending, REASON_TABLE_CHANGED, GetCurrentSubTransactionId());
	pending->table_resets++;
}

void
pending_abort_subtransaction(SubTransactionId aborted)
{
	for (Pending *pending = pendings; pending != NULL; pending = pending->next)
	{
		while (pending->nmarks > 0 && pending->marks[pending->nmarks - 1].subtransaction >= aborted)
		{
			pending->length = pending->marks[--pending->nmarks].offset;
			pending->log_identity = ++last_identity;
		}
		if (pending->voids != REASON_NONE && pending->voided_in >= aborted)
		{
			pending->voids = REASON_NONE;
			pending->complete_from = FirstCommandId;
			pending->table_resets++;
		}
	}
}

void
pending_end_transaction(void)
{
	if (pendings == NULL)
		return;
	pendings = NULL;
	pending_bytes = 0;
	pending_epoch++;
	MemoryContextReset(pending_context);
}
