/*-------------------------------------------------------------------------
 *
 * pending.c
 *	  This transaction's changes, until it commits.
 *
 * A subtransaction's id is above those of all that began before it, and what it
 * wrote is at the end of the log.  So its abort cuts the log short, and its commit
 * needs nothing.  A log that grows too large is discarded, and only the labels of
 * its boards are kept, for the commit to invalidate.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "shared/registry.h"
#include "write/pending.h"

/* For all metrics' logs together.  Staging may take as much again. */
#define MAX_PENDING_BYTES ((Size) 16 * 1024 * 1024)
#define FIRST_BYTES 128

/* With more invalidations than this, about 4,000 boards, a metric invalidates all. */
#define MAX_INVALIDATION_BYTES (128 * 1024)

/* A batch of fewer changes is never worth a rebuild; an update makes two. */
#define MIN_BULK_CHANGES 20000

/* Up to this many metrics, a walk along the list finds one faster than a map can be made. */
#define FEW_METRICS 16

uint64 pending_epoch = 1;

static MemoryContext pending_context;
static Pending *pendings;
static int pending_count;
static Map *pending_by_key; /* NULL while there are few */
static Size pending_bytes;	/* in use in all logs and marks */
static uint64 last_identity;

static const Label no_label = {NULL, 0};

/* Return the head of the list of all metrics that the transaction has changed. */
Pending *
pending_first(void)
{
	return pendings;
}

/* Return the transaction's changes to a metric, or NULL if it has made none. */
Pending *
pending_find(MetricKey key)
{
	Pending *pending = pendings;

	if (unlikely(pending_by_key != NULL))
		return map_get(pending_by_key, key, no_label);
	while (pending != NULL && pending->key != key)
		pending = pending->next;
	return pending;
}

/* Put a new Pending in the map.  If there is no map yet, make it, with the older ones too. */
static void
add_to_map(Pending *pending)
{
	Map *map = pending_by_key;

	if (map == NULL)
	{
		map = map_create(pending_context);
		for (Pending *older = pendings; older != NULL; older = older->next)
			map_put(map, older->key, no_label, older);
	}
	map_put(map, pending->key, no_label, pending);
	pending_by_key = map;
}

/* Return the transaction's changes to a metric, starting an empty log if there is none. */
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
	if (unlikely(pending_count >= FEW_METRICS))
		add_to_map(pending);
	pendings = pending;
	pending_count++;
	return pending;
}

/* Return what a metric's log counts towards MAX_PENDING_BYTES. */
static Size
bytes_in_use(const Pending *pending)
{
	return pending->length + pending->nmarks * sizeof(PendingMark);
}

/* Note that the commit invalidates something, unless this subtransaction is rolled back. */
static void
invalidate_since(Pending *pending, BuildReason reason, SubTransactionId subtransaction)
{
	PendingInvalidations *invalid = &pending->invalid;

	if (invalid->reason == REASON_NONE || subtransaction < invalid->since)
		invalid->since = subtransaction;
	if (invalid->reason != REASON_TABLE_CHANGED)
		invalid->reason = reason;
}

/* Add a record to those that the commit will stage.  The caller has used invalidate_since(). */
static void
add_invalidation(Pending *pending, const Change *change)
{
	PendingInvalidations *invalid = &pending->invalid;
	MemoryContext caller;

	invalid->all = invalid->all || change->kind == CHANGE_INVALIDATE_ALL ||
				   invalid->records.len + change_size(change) > MAX_INVALIDATION_BYTES;
	if (invalid->all)
		return;
	caller = MemoryContextSwitchTo(pending_context);
	if (invalid->recorded == NULL)
	{
		initStringInfo(&invalid->records);
		invalid->recorded = map_create(pending_context);
	}
	appendBinaryStringInfoNT(&invalid->records, (const char *) change, (int) change_size(change));
	map_put(invalid->recorded, change->kind, change_label(change), pending);
	MemoryContextSwitchTo(caller);
}

/* Have the commit invalidate one board. */
void
pending_invalidate_board(Pending *pending, Label label, BuildReason reason)
{
	PendingInvalidations *invalid = &pending->invalid;
	Change *change;

	invalidate_since(pending, reason, GetCurrentSubTransactionId());
	invalid->all = invalid->all || label.length == 0 || label.length > MAX_INVALIDATION_BYTES;
	if (invalid->all || (invalid->recorded != NULL &&
						 map_get(invalid->recorded, CHANGE_INVALIDATE_BOARD, label) != NULL))
		return;
	change = change_make_invalidation(reason, NULL, &label);
	add_invalidation(pending, change);
	pfree(change);
}

/* Note that DDL has changed some of a metric's boards, in a way that no row trigger reports. */
void
pending_invalidate_some(MetricKey key, const Change *invalidation)
{
	Pending *pending = pending_open(key);

	invalidate_since(pending, REASON_TABLE_CHANGED, GetCurrentSubTransactionId());
	pending->invalid.table_changed = true;
	pending->table_from = GetCurrentCommandId(false);
	pending->table_resets++;
	add_invalidation(pending, invalidation);
}

/* The same for all of its boards. */
void
pending_invalidate(MetricKey key)
{
	pending_invalidate_some(key, &(Change){.kind = CHANGE_INVALIDATE_ALL});
}

/* Will the commit invalidate the board with this label? */
bool
pending_invalidates_label(const Pending *pending, Label label)
{
	const PendingInvalidations *invalid = &pending->invalid;
	bool found = invalid->all;

	for (Size offset = 0; !found && offset < (Size) invalid->records.len;)
	{
		const Change *record = (const Change *) (invalid->records.data + offset);

		found = change_concerns(record, label);
		offset += change_size(record);
	}
	return found;
}

/* Free a log, and have the commit invalidate the boards that it names. */
void
pending_discard_log(Pending *pending)
{
	const Change *end = (const Change *) (pending->log + pending->length);

	for (const Change *change = (const Change *) pending->log;
		 change < end && !pending->invalid.all; change = change_next(change))
		pending_invalidate_board(pending, change_label(change), REASON_BULK_CHANGE);
	for (Size i = 0; i < pending->nmarks; i++)
	{
		invalidate_since(pending, REASON_BULK_CHANGE, pending->marks[i].subtransaction);
		pending->complete_from = Max(pending->complete_from, pending->marks[i].command + 1);
	}
	pending_bytes -= bytes_in_use(pending);
	if (pending->log != NULL)
		pfree(pending->log);
	if (pending->marks != NULL)
		pfree(pending->marks);
	pending->log = NULL;
	pending->marks = NULL;
	pending->length = pending->capacity = pending->nmarks = pending->marks_capacity = 0;
	pending->log_identity = ++last_identity;
}

/* Discard the largest logs until so many more bytes fit.  False if it is this log's turn. */
static bool
fit_in_limit(Pending *pending, Size more)
{
	while (unlikely(pending_bytes + more > MAX_PENDING_BYTES))
	{
		Pending *largest = pending;

		for (Pending *other = pendings; other != NULL; other = other->next)
			if (bytes_in_use(other) > bytes_in_use(largest))
				largest = other;
		if (bytes_in_use(largest) <= bytes_in_use(pending) + more)
			return false;
		pending_discard_log(largest);
	}
	return true;
}

/* Return the same bytes in a block with room for "needed", or NULL if there is no memory. */
static void *
enlarge(void *memory, Size used, Size *capacity, Size needed)
{
	Size wanted = Min(Max(Max(2 * *capacity, FIRST_BYTES), needed), MAX_PENDING_BYTES);
	void *larger = MemoryContextAllocExtended(pending_context, wanted, MCXT_ALLOC_NO_OOM);

	Assert(needed <= MAX_PENDING_BYTES);
	if (larger == NULL)
		return NULL;
	if (used > 0)
		memcpy(larger, memory, used);
	if (memory != NULL)
		pfree(memory);
	*capacity = wanted;
	return larger;
}

/* Make the log's last mark that of a command and the current subtransaction. */
static bool
mark_command(Pending *pending, CommandId command)
{
	PendingMark mark = {.subtransaction = GetCurrentSubTransactionId(),
						.command = command,
						.offset = pending->length};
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
	pending_bytes += sizeof(mark);
	return true;
}

/*
 * Is a rebuild cheaper than applying so many changes?  Only if the metric's size
 * is known: otherwise the invalidation could cancel its first build again and
 * again.  An exact board takes any number.  A stale answer does no harm, so the
 * directory is read without its lock.
 */
bool
pending_is_bulk(const Pending *pending, Size changes)
{
	const SharedMetric *shared = changes > MIN_BULK_CHANGES ? registry_find(pending->key) : NULL;

	return shared != NULL && directory_is_whole(&shared->directory) &&
		   !shared->directory.spec.exact && (int64) changes / 2 > shared->directory.entries / 10;
}

/* Make room in the log, unless the current command is a bulk change by itself. */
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

/*
 * Note that a command is writing.  Return true if its rows need not be looked
 * at, because its changes are not logged and all boards will be invalidated.
 */
bool
pending_ignores(Pending *pending, CommandId command)
{
	/* A private build may have read only some of that command's rows. */
	if (unlikely(command < pending->built_at))
	{
		pending->table_resets++;
		pending->built_at = FirstCommandId;
	}
	if (likely(command >= pending->complete_from) || !pending->invalid.all)
		return false;
	invalidate_since(pending, REASON_BULK_CHANGE, GetCurrentSubTransactionId());
	return true;
}

/* Log that a command added or removed an entry. */
void
pending_note(Pending *pending, CommandId command, ChangeKind kind, Label label,
			 const BoardEntry *entry)
{
	Size size = change_size_for(label, entry);

	if (pending_ignores(pending, command))
		return;
	if (likely(command >= pending->complete_from))
	{
		if (fit_in_limit(pending, size + sizeof(PendingMark)) && mark_command(pending, command) &&
			make_room(pending, size))
		{
			change_write((Change *) (pending->log + pending->length), kind, label, entry);
			pending->length += size;
			pending_bytes += size;
			return;
		}
		pending_discard_log(pending);
		pending->complete_from = Max(pending->complete_from, command + 1);
	}
	pending_invalidate_board(pending, label, REASON_BULK_CHANGE);
}

/* Forget what a subtransaction, and those inside it, have done. */
void
pending_abort_subtransaction(SubTransactionId aborted)
{
	for (Pending *pending = pendings; pending != NULL; pending = pending->next)
	{
		pending_bytes -= bytes_in_use(pending);
		while (pending->nmarks > 0 && pending->marks[pending->nmarks - 1].subtransaction >= aborted)
		{
			pending->length = pending->marks[--pending->nmarks].offset;
			pending->log_identity = ++last_identity;
		}
		pending_bytes += bytes_in_use(pending);
		if (pending_invalidates(pending) && pending->invalid.since >= aborted)
		{
			pending->invalid = (PendingInvalidations){0};
			pending->complete_from = pending->table_from = FirstCommandId;
			pending->table_resets++;
		}
	}
}

/* Forget all changes, whether they were staged or rolled back. */
void
pending_end_transaction(void)
{
	if (pendings == NULL)
		return;
	pendings = NULL;
	pending_count = 0;
	pending_by_key = NULL;
	pending_bytes = 0;
	pending_epoch++;
	MemoryContextReset(pending_context);
}
