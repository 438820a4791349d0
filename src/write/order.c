/*-------------------------------------------------------------------------
 *
 * order.c
 *	  Logging the changes to one row in the order in which they were made.
 *
 * Row triggers fire at the end of their statement.  A statement nested in it, as
 * in a user's trigger, can change one of its rows again, and that trigger fires
 * first.  A read in between would remove an entry that was never added.
 *
 * So the row versions that events have made are remembered.  An event about one of
 * this transaction's versions that has not been announced is held back until it is.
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

typedef struct HeldEvent
{
	dlist_node link;
	uint64 old_version;
	uint64 new_version; /* zero for a delete */
	CommandId command;
	SubTransactionId subtransaction;
	Pending *pending;
	Change *changes[2]; /* the removal and the addition; either may be NULL */
} HeldEvent;

typedef struct VersionCell
{
	uint64 version;
	char status;
} VersionCell;

#define SH_PREFIX versions
#define SH_ELEMENT_TYPE VersionCell
#define SH_KEY_TYPE uint64
#define SH_KEY version
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static MemoryContext order_context; /* holds all below; NULL until it is needed */

/* Versions go into the array, and on into the set only if one is looked up. */
static uint64 first_versions[FIRST_VERSIONS];
static uint64 *announced = first_versions;
static int announced_count;
static int announced_capacity = FIRST_VERSIONS;
static versions_hash *announced_set;

/* Earlier commands' versions are not remembered; those of the last overflowed. */
static CommandId remembered_from;
static bool overflowed;

static dlist_head held_events = DLIST_STATIC_INIT(held_events);
static Map *held_by_version;

static const Label no_label = {NULL, 0};

static MemoryContext
get_context(void)
{
	if (order_context == NULL)
		order_context = AllocSetContextCreate(TopMemoryContext, "approx_rank row order",
											  ALLOCSET_DEFAULT_SIZES);
	return order_context;
}

/* Return a number for a version of a row, as one metric's trigger on its table sees it. */
static uint64
version_number(Oid trigger, ItemPointer version)
{
	if (version == NULL)
		return 0;
	return hash_bytes_extended((const unsigned char *) version, sizeof(ItemPointerData), trigger) |
		   UINT64CONST(1) << 63;
}

static bool
is_announced(uint64 version)
{
	bool found;

	if (announced_set == NULL)
		announced_set = versions_create(get_context(), FIRST_VERSIONS, NULL);
	for (; announced_count > 0; announced_count--)
		versions_insert(announced_set, announced[announced_count - 1], &found);
	return versions_lookup(announced_set, version) != NULL;
}

static void
remember_version(uint64 version)
{
	if (unlikely(announced_count == announced_capacity))
	{
		uint64 *larger = MemoryContextAlloc(get_context(), 4 * announced_count * sizeof(uint64));

		memcpy(larger, announced, announced_count * sizeof(uint64));
		if (announced != first_versions)
			pfree(announced);
		announced = larger;
		announced_capacity *= 4;
	}
	announced[announced_count++] = version;
}

static void
drop_held(HeldEvent *held)
{
	dlist_delete(&held->link);
	map_remove(held_by_version, held->old_version, no_label);
	for (int i = 0; i < 2; i++)
		if (held->changes[i] != NULL)
			pfree(held->changes[i]);
	pfree(held);
}

/* Log an event that was held back, and return the version that it made. */
static uint64
release_held(HeldEvent *held)
{
	uint64 version = held->new_version;

	for (int i = 0; i < 2; i++)
		if (held->changes[i] != NULL)
		{
			BoardEntry entry = change_entry(held->changes[i]);

			pending_note(held->pending, held->command, held->changes[i]->kind,
						 change_label(held->changes[i]), &entry);
		}
	drop_held(held);
	return version;
}

/* Remember a version, and log the events that were waiting for it. */
static void
announce(uint64 version)
{
	while (version != 0)
	{
		HeldEvent *held =
			dlist_is_empty(&held_events) ? NULL : map_get(held_by_version, version, no_label);

		remember_version(version);
		version = held != NULL ? release_held(held) : 0;
	}
}

static Change *
hold_change(ChangeKind kind, const Row *row)
{
	Change *change;

	if (row == NULL)
		return NULL;
	change = MemoryContextAlloc(order_context, change_size_for(row->label, &row->entry));
	change_write(change, kind, row->label, &row->entry);
	return change;
}

static bool
is_small(const Row *row)
{
	return row == NULL || change_size_for(row->label, &row->entry) < BLCKSZ;
}

/* Hold an event back, unless it is in order.  Return true if it has been dealt with. */
static bool
hold_if_early(const RowEvent *event)
{
	uint64 version = version_number(event->trigger, event->old_version);
	HeldEvent *held;

	/* Where we cannot tell, or cannot hold it, reads must use the table. */
	if (event->old_command < remembered_from)
	{
		if (overflowed && event->old_command + 1 == remembered_from && event->pending != NULL &&
			DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 1)
			pending_invalidate(event->pending->key);
		return false;
	}
	if (is_announced(version))
		return false;
	if (!is_small(event->removed) || !is_small(event->added))
	{
		pending_invalidate(event->pending->key);
		return false;
	}

	if (held_by_version == NULL)
		held_by_version = map_create(order_context);
	held = MemoryContextAlloc(order_context, sizeof(HeldEvent));
	*held = (HeldEvent){.old_version = version,
						.new_version = version_number(event->trigger, event->new_version),
						.command = event->command,
						.subtransaction = GetCurrentSubTransactionId(),
						.pending = event->pending,
						.changes = {hold_change(CHANGE_REMOVE, event->removed),
									hold_change(CHANGE_ADD, event->added)}};
	map_put(held_by_version, version, no_label, held);
	dlist_push_tail(&held_events, &held->link);
	return true;
}

static void
reset(CommandId from)
{
	if (order_context != NULL && !order_context->isReset)
		MemoryContextReset(order_context);
	announced = first_versions;
	announced_count = 0;
	announced_capacity = FIRST_VERSIONS;
	announced_set = NULL;
	dlist_init(&held_events);
	held_by_version = NULL;
	remembered_from = from;
	overflowed = false;
}

/* Log all events that are held back, and forget the versions of the commands before one. */
static void
forget_before(CommandId command)
{
	while (!dlist_is_empty(&held_events))
		release_held(dlist_head_element(HeldEvent, link, &held_events));
	reset(Max(command, remembered_from));
}

/* Log an event's changes, now or once those before it are logged. */
void
order_note_event(const RowEvent *event)
{
	if (unlikely(event->old_version != NULL) && hold_if_early(event))
		return;
	if (event->removed != NULL)
		pending_note(event->pending, event->command, CHANGE_REMOVE, event->removed->label,
					 &event->removed->entry);
	if (event->added != NULL)
		pending_note(event->pending, event->command, CHANGE_ADD, event->added->label,
					 &event->added->entry);
	if (event->command < remembered_from)
		return;
	announce(version_number(event->trigger, event->new_version));
	if (unlikely(announced_count + (announced_set != NULL ? announced_set->members : 0) >=
				 MAX_VERSIONS))
	{
		forget_before(GetCurrentCommandId(false) + 1);
		overflowed = true;
	}
}

/* Note that a command's versions will not be announced. */
void
order_skip_command(CommandId command)
{
	if (command >= remembered_from)
		forget_before(command + 1);
}

/*
 * Stop waiting for any version made so far.  Call it before staging, and
 * whenever rows may be written or moved without their triggers firing.
 */
void
order_forget(void)
{
	forget_before(GetCurrentCommandId(false) + 1);
}

void
order_abort_subtransaction(SubTransactionId aborted)
{
	while (!dlist_is_empty(&held_events) &&
		   dlist_tail_element(HeldEvent, link, &held_events)->subtransaction >= aborted)
		drop_held(dlist_tail_element(HeldEvent, link, &held_events));
}

void
order_end_transaction(void)
{
	reset(FirstCommandId);
}
