/*-------------------------------------------------------------------------
 *
 * order.c
 *	  Logging the changes to one row in the order in which they were made.
 *
 * Row triggers fire at the end of their statement.  Say that an INSERT adds a row
 * with score 10, and a user's trigger, which fires before ours, updates it to 110.
 * We hear "remove 10, add 110" first and "add 10" last.  A commit takes changes in
 * any order, but a read between the two would remove an entry that is not there.
 *
 * So we remember the row versions that logged events have made.  An event that
 * replaces another of this transaction's versions is early, and is held back until
 * the event that made the version is logged.
 *
 * Whether an event is early matters only to the transaction's own reads.  The commit
 * is right whatever we decide, because a held event leaves in just three ways:
 *
 * - It is dropped, when a subtransaction that it was made in is rolled back.
 * - It is logged under such a subtransaction, and never under a later one, whose
 *   rollback would take it along.
 * - It is logged just before the commit.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "write/order.h"

#define FIRST_VERSIONS 16
#define MAX_VERSIONS (256 * 1024)
#define MAX_HELD_BYTES ((Size) 16 * 1024 * 1024)

/* A hash of one version of a row and of the trigger that reports it */
typedef uint64 Version;

#define NO_VERSION 0

typedef struct HeldEvent
{
	dlist_node link;
	Version old_version; /* the one that it waits for */
	Version new_version;
	CommandId command;
	SubTransactionId subtransaction;
	Pending *pending;
	Size length;
	char changes[FLEXIBLE_ARRAY_MEMBER]; /* up to two Change records */
} HeldEvent;

typedef struct VersionCell
{
	Version version;
	char status;
} VersionCell;

#define SH_PREFIX versions
#define SH_ELEMENT_TYPE VersionCell
#define SH_KEY_TYPE Version
#define SH_KEY version
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static MemoryContext order_context; /* holds all below; NULL until it is needed */

/*
 * The versions that logged events have made.  Most transactions never look one up,
 * so versions go into an array, and move to the set at the next look-up.
 */
static Version first_versions[FIRST_VERSIONS];
static Version *recent_versions = first_versions;
static int recent_count;
static int recent_capacity = FIRST_VERSIONS;
static versions_hash *version_set;

/* There were too many versions, and those of the commands before this were forgotten. */
static CommandId remembered_from;

/* By a trigger's oid, the first command from which on it reports every version */
static Map *reported_from;

static dlist_head held_events = DLIST_STATIC_INIT(held_events); /* the oldest first */
static Map *held_by_version;
static Size held_bytes;

static const Label no_label = {NULL, 0};

/* Return order_context, which is created on first use. */
static MemoryContext
get_context(void)
{
	if (order_context == NULL)
		order_context = AllocSetContextCreate(TopMemoryContext, "approx_rank row order",
											  ALLOCSET_DEFAULT_SIZES);
	return order_context;
}

/* Name the version that a command wrote at "tid", which may be NULL. */
static Version
version_of(Oid trigger, CommandId command, ItemPointer tid)
{
	if (tid == NULL)
		return NO_VERSION;
	return hash_bytes_extended((const unsigned char *) tid, sizeof(ItemPointerData),
							   (uint64) trigger << 32 | command) |
		   UINT64CONST(1) << 63;
}

/* Has the event that made this version been logged? */
static bool
is_remembered(Version version)
{
	bool found;

	if (version_set == NULL)
		version_set = versions_create(get_context(), FIRST_VERSIONS, NULL);
	for (; recent_count > 0; recent_count--)
		versions_insert(version_set, recent_versions[recent_count - 1], &found);
	return versions_lookup(version_set, version) != NULL;
}

/* Note that the event which made a command's version has been logged. */
static void
remember(Version version, CommandId command)
{
	if (command < remembered_from)
		return;
	if (unlikely(recent_count == recent_capacity))
	{
		Version *larger = MemoryContextAlloc(get_context(), sizeof(Version) * 4 * recent_count);

		memcpy(larger, recent_versions, recent_count * sizeof(Version));
		if (recent_versions != first_versions)
			pfree(recent_versions);
		recent_versions = larger;
		recent_capacity *= 4;
	}
	recent_versions[recent_count++] = version;

	if (unlikely(recent_count + (version_set != NULL ? version_set->members : 0) >= MAX_VERSIONS))
	{
		if (version_set != NULL)
			versions_destroy(version_set);
		version_set = NULL;
		recent_count = 0;
		remembered_from = GetCurrentCommandId(false) + 1;
	}
}

/* Free a held event. */
static void
drop_held(HeldEvent *held)
{
	dlist_delete(&held->link);
	map_remove(held_by_version, held->old_version, no_label);
	held_bytes -= sizeof(HeldEvent) + held->length;
	pfree(held);
}

/* Log a held event, which must have been made inside the current subtransaction, and free it. */
static void
log_held(HeldEvent *held)
{
	const Change *end = (const Change *) (held->changes + held->length);

	Assert(held->subtransaction >= GetCurrentSubTransactionId());
	for (const Change *change = (const Change *) held->changes; change < end;
		 change = change_next(change))
	{
		BoardEntry entry = change_entry(change);

		pending_note(held->pending, held->command, change->kind, change_label(change), &entry);
	}
	drop_held(held);
}

/* Remember a logged event's version, and log the chain of events that waited for it. */
static void
release_successors(Version version, CommandId command)
{
	while (version != NO_VERSION)
	{
		HeldEvent *held = order_is_holding() ? map_get(held_by_version, version, no_label) : NULL;

		remember(version, command);

		/* The statement that made the version encloses the held one, unless hashes collide. */
		if (held == NULL || held->subtransaction < GetCurrentSubTransactionId())
			return;
		version = held->new_version;
		command = held->command;
		log_held(held);
	}
}

/* Return the size of a row's Change record, or zero for NULL. */
static Size
size_of(const Row *row)
{
	return row != NULL ? change_size_for(row->label, &row->entry) : 0;
}

/* Hold an event back.  Return false if too many are held already. */
static bool
hold(const RowEvent *event)
{
	Size length = size_of(event->removed) + size_of(event->added);
	HeldEvent *held;

	if (held_bytes + sizeof(HeldEvent) + length > MAX_HELD_BYTES)
		return false;
	if (held_by_version == NULL)
		held_by_version = map_create(get_context());
	held = MemoryContextAlloc(order_context, sizeof(HeldEvent) + length);
	*held =
		(HeldEvent){.old_version = version_of(event->trigger, event->old_command, event->old_tid),
					.new_version = version_of(event->trigger, event->command, event->new_tid),
					.command = event->command,
					.subtransaction = GetCurrentSubTransactionId(),
					.pending = event->pending,
					.length = length};
	if (event->removed != NULL)
		change_write((Change *) held->changes, CHANGE_REMOVE, event->removed->label,
					 &event->removed->entry);
	if (event->added != NULL)
		change_write((Change *) (held->changes + size_of(event->removed)), CHANGE_ADD,
					 event->added->label, &event->added->entry);
	map_put(held_by_version, held->old_version, no_label, held);
	dlist_push_tail(&held_events, &held->link);
	held_bytes += sizeof(HeldEvent) + length;
	return true;
}

/* Where an event stands to the one that made its old version */
typedef enum Timing
{
	TIMING_IN_ORDER, /* that one has been logged, or there is none */
	TIMING_EARLY,
	TIMING_UNKNOWN
} Timing;

/* Tell whether an event has overtaken the one that made its old version. */
static Timing
timing_of(const RowEvent *event)
{
	const CommandId *from;

	if (likely(event->old_tid == NULL))
		return TIMING_IN_ORDER;
	from = reported_from != NULL ? map_get(reported_from, event->trigger, no_label) : NULL;
	if (from != NULL && event->old_command < *from)
		return TIMING_IN_ORDER;

	/*
	 * Versions are forgotten while a statement fires its triggers.  So only an event
	 * that comes from inside one of those triggers can be early for a forgotten one.
	 */
	if (event->old_command < remembered_from)
		return DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 1 ? TIMING_UNKNOWN
																	   : TIMING_IN_ORDER;
	return is_remembered(version_of(event->trigger, event->old_command, event->old_tid))
			   ? TIMING_IN_ORDER
			   : TIMING_EARLY;
}

/* Log an event's changes, now or once those before it are logged. */
void
order_note_event(const RowEvent *event)
{
	Timing timing = timing_of(event);

	if (unlikely(timing == TIMING_EARLY) && hold(event))
		return;

	/* If the log may be out of order, reads must use the table. */
	if (unlikely(timing != TIMING_IN_ORDER) && event->pending != NULL)
		pending_invalidate(event->pending->key);
	if (event->removed != NULL)
		pending_note(event->pending, event->command, CHANGE_REMOVE, event->removed->label,
					 &event->removed->entry);
	if (event->added != NULL)
		pending_note(event->pending, event->command, CHANGE_ADD, event->added->label,
					 &event->added->entry);
	release_successors(version_of(event->trigger, event->command, event->new_tid), event->command);
}

/* Is any event held back?  If so, no event may be left out, as it could be the awaited one. */
bool
order_is_holding(void)
{
	return !dlist_is_empty(&held_events);
}

/*
 * Note that a row trigger may never report the versions of this command and earlier
 * ones, so that no event waits for them.  Call it whenever the trigger's table gets
 * rows, or has them moved, without an event.
 */
void
order_skip_through(Oid trigger, CommandId command)
{
	CommandId *from;

	if (reported_from == NULL)
		reported_from = map_create(get_context());
	from = map_get(reported_from, trigger, no_label);
	if (from == NULL)
	{
		from = MemoryContextAllocZero(order_context, sizeof(CommandId));
		map_put(reported_from, trigger, no_label, from);
	}
	*from = Max(*from, command + 1);
}

/* Log whatever is still held.  Every subtransaction has ended. */
void
order_before_commit(void)
{
	while (order_is_holding())
		log_held(dlist_head_element(HeldEvent, link, &held_events));
}

/* Drop the held events of a subtransaction and of those inside it.  They are the newest. */
void
order_abort_subtransaction(SubTransactionId aborted)
{
	while (order_is_holding() &&
		   dlist_tail_element(HeldEvent, link, &held_events)->subtransaction >= aborted)
		drop_held(dlist_tail_element(HeldEvent, link, &held_events));
}

/* Forget everything. */
void
order_end_transaction(void)
{
	if (order_context != NULL && !order_context->isReset)
		MemoryContextReset(order_context);
	recent_versions = first_versions;
	recent_count = 0;
	recent_capacity = FIRST_VERSIONS;
	version_set = NULL;
	remembered_from = FirstCommandId;
	reported_from = NULL;
	dlist_init(&held_events);
	held_by_version = NULL;
	held_bytes = 0;
}
