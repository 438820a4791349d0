/*-------------------------------------------------------------------------
 *
 * groups.c
 *	  Collected entries in memory, grouped by board.
 *
 * A group keeps whole records only of the entries that may reach the top list,
 * and bare keys of the rest.  When it has two lists' worth of records, it is
 * trimmed: the worse half become bare keys, and the last record that stays is
 * the one that later entries must beat.  So no bare key is better than any
 * record.  An exact board lists everything, and is never trimmed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "builder/groups.h"
#include "builder/records.h"
#include "shared/change.h"
#include "util/map.h"

/* Kept free for each group, so that the map can double and the labels be sorted */
#define RESERVE_PER_GROUP 96

/* The context's largest block is at most this part of the memory, and is kept free. */
#define BLOCKS_IN_MEMORY 16

/* The sorts count in 32 bits. */
#define MAX_ARRAY_LENGTH ((Size) PG_INT32_MAX)

/* An array of keys or of records */
typedef struct WordArray
{
	uint64 *words;
	uint32 length; /* in elements, as is the capacity */
	uint32 capacity;
} WordArray;

typedef struct Group
{
	Label label;
	uint64 digest;
	WordArray records;
	WordArray keys;		 /* empty until the first trim */
	BoardKey list_floor; /* key of the record to beat; zero until then */
	struct Group *next;
} Group;

struct Groups
{
	BoardSpec spec;
	int words; /* of a record */
	Size list_capacity;
	Size memory;
	MemoryContext context; /* holds this struct and all below */
	Map *by_label;
	Group *unread; /* all groups, until groups_next() is called */
	Size count;
	Group *current;		/* last added to, or last returned */
	Size largest_array; /* in bytes; its sort needs as much again */
};

/* A group with the start of its label, which decides most comparisons */
typedef struct LabelOrder
{
	uint64 prefix;
	Group *group;
} LabelOrder;

/* Compares two groups by the bytes of their labels. */
static inline int
compare_labels(const LabelOrder *a, const LabelOrder *b)
{
	if (a->prefix != b->prefix)
		return a->prefix < b->prefix ? -1 : 1;
	return board_bytes_compare(a->group->label.bytes, a->group->label.length, b->group->label.bytes,
							   b->group->label.length);
}

#define ST_SORT sort_labels
#define ST_ELEMENT_TYPE LabelOrder
#define ST_COMPARE(a, b) compare_labels(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Makes an empty set of groups that keeps to "memory" bytes, sorts included. */
Groups *
groups_create(const BoardSpec *spec, Size memory, MemoryContext parent)
{
	Size block = pg_prevpower2_64(Min(memory / BLOCKS_IN_MEMORY, (Size) ALLOCSET_DEFAULT_MAXSIZE));
	MemoryContext context = AllocSetContextCreate(parent, "approx_rank build groups", 0,
												  ALLOCSET_SMALL_INITSIZE, block);
	Groups *groups = MemoryContextAlloc(context, sizeof(Groups));

	*groups = (Groups){.spec = *spec,
					   .words = record_words(spec),
					   .list_capacity = board_list_capacity(spec),
					   .memory = memory - block,
					   .context = context,
					   .by_label = map_create(context)};
	return groups;
}

/* Frees the groups, with all of their entries. */
void
groups_free(Groups *groups)
{
	MemoryContextDelete(groups->context);
}

/* Returns the memory that is neither taken nor reserved for the map; negative if overdrawn. */
static int64
memory_left(const Groups *groups)
{
	return (int64) groups->memory - (int64) MemoryContextMemAllocated(groups->context, false) -
		   (int64) groups->count * RESERVE_PER_GROUP;
}

/* Returns true if "bytes" more would leave enough to sort the largest array. */
static bool
has_room(const Groups *groups, Size bytes)
{
	return memory_left(groups) >= (int64) (bytes + groups->largest_array);
}

/*
 * Enlarges an array whose elements have "words" words by "wanted" elements, or
 * by as many as memory allows.  Returns false if that is fewer than "needed".
 */
static bool
grow_array(Groups *groups, WordArray *array, int words, Size needed, Size wanted)
{
	int64 element = words * (int64) sizeof(uint64);
	int64 left = memory_left(groups);
	int64 room = Min(left - (int64) groups->largest_array, (left - array->capacity * element) / 2);
	int64 more = Min(room / element, (int64) Min(wanted, MAX_ARRAY_LENGTH - array->capacity));
	Size size;

	/* The first entry is taken whatever it costs. */
	if (groups->largest_array == 0)
		more = Max(more, (int64) needed);
	if (more < (int64) needed)
		return false;
	size = (array->capacity + more) * element;
	array->words = array->words != NULL ? repalloc_huge(array->words, size)
										: MemoryContextAllocHuge(groups->context, size);
	array->capacity += more;
	groups->largest_array = Max(groups->largest_array, size);
	return true;
}

/* Makes room for "count" more bare keys, or returns false. */
static pg_noinline bool
reserve_keys(Groups *groups, Group *group, Size count)
{
	WordArray *keys = &group->keys;

	return keys->capacity - keys->length >= count ||
		   grow_array(groups, keys, 1, count, Max(keys->capacity, count));
}

/* Returns one of a group's records. */
static inline RecordWord *
record_at(const Groups *groups, const Group *group, Size index)
{
	return group->records.words + index * groups->words;
}

/* Puts a group's records in list order. */
static void
sort_records(const Groups *groups, Group *group)
{
	Size size = (Size) group->records.length * groups->words * sizeof(RecordWord);
	RecordWord *scratch;

	if (group->records.length < 2)
		return;
	scratch = MemoryContextAllocHuge(groups->context, size);
	records_sort(&groups->spec, group->records.words, scratch, group->records.length);
	pfree(scratch);
}

/* Sorts a group's bare keys, best first. */
static void
sort_keys(const Groups *groups, Group *group)
{
	BoardKey *scratch;

	if (group->keys.length < 2)
		return;
	scratch = MemoryContextAllocHuge(groups->context, group->keys.length * sizeof(BoardKey));
	records_sort_keys(group->keys.words, scratch, group->keys.length);
	pfree(scratch);
}

/* Keeps one list's worth of records, and the keys of the others.  False if memory is short. */
static bool
trim_records(Groups *groups, Group *group)
{
	if (!reserve_keys(groups, group, group->records.length - groups->list_capacity))
		return false;
	sort_records(groups, group);
	while (group->records.length > groups->list_capacity)
	{
		const RecordWord *record = record_at(groups, group, --group->records.length);

		group->keys.words[group->keys.length++] = record_key(record);
		if (groups->spec.byte_ids)
			pfree(record_id(&groups->spec, record));
	}
	group->list_floor = record_key(record_at(groups, group, groups->list_capacity - 1));
	return true;
}

/* Makes room in a full array of records, by trimming or growing it, or returns false. */
static pg_noinline bool
make_record_room(Groups *groups, Group *group)
{
	uint64 until_trim = 2 * (uint64) groups->list_capacity - group->records.length;

	if (until_trim == 0)
		return trim_records(groups, group);
	return grow_array(groups, &group->records, groups->words, 1,
					  Min(Max(group->records.capacity, 2), until_trim));
}

/* Returns true if a trim has shown that the entry cannot reach the top list. */
static inline bool
is_below_list(const Groups *groups, const Group *group, const BoardEntry *entry)
{
	BoardEntry last;

	if (group->keys.length == 0)
		return false;
	if (entry->key != group->list_floor)
		return entry->key < group->list_floor;
	last = record_read(&groups->spec, record_at(groups, group, groups->list_capacity - 1));
	return board_entry_compare(entry, &last) >= 0;
}

/* Adds an entry as a record, or as a bare key if it cannot be listed.  False if memory is short. */
static inline bool
add_to_group(Groups *groups, Group *group, const BoardEntry *entry)
{
	if (unlikely(group->records.length == group->records.capacity) &&
		!make_record_room(groups, group))
		return false;
	if (is_below_list(groups, group, entry))
	{
		if (unlikely(group->keys.length == group->keys.capacity) && !reserve_keys(groups, group, 1))
			return false;
		group->keys.words[group->keys.length++] = entry->key;
	}
	else
	{
		if (groups->spec.byte_ids && group->records.length > 0 &&
			!has_room(groups, entry->id.length))
			return false;
		record_write(&groups->spec, record_at(groups, group, group->records.length), entry,
					 groups->context);
		group->records.length++;
	}
	group->digest += board_entry_digest(entry);
	return true;
}

/*
 * Returns the label's group.  A new one has room for a record, so no group
 * stays empty.  Returns NULL if memory is short of that and the entry's id.
 */
static pg_noinline Group *
find_group(Groups *groups, Label label, const BoardEntry *entry)
{
	Group *group = map_get(groups->by_label, 0, label);
	WordArray records = {0};

	if (group != NULL)
		return group;
	if (groups->count > 0 && !has_room(groups, (Size) label.length + entry->id.length))
		return NULL;
	if (!grow_array(groups, &records, groups->words, 1, 2))
		return NULL;
	group = MemoryContextAlloc(groups->context, sizeof(Group));
	*group = (Group){.records = records, .next = groups->unread};
	group->label = map_put(groups->by_label, 0, label, group);
	groups->unread = group;
	groups->count++;
	return group;
}

/* The general case of groups_add(): finds or makes the label's group, and adds to it. */
static pg_noinline bool
find_and_add(Groups *groups, Label label, const BoardEntry *entry)
{
	if (groups->current == NULL || !label_equal(groups->current->label, label))
		groups->current = find_group(groups, label, entry);
	return groups->current != NULL && add_to_group(groups, groups->current, entry);
}

/*
 * Adds an entry to its board's group.  Returns false, without having added it,
 * if memory is short; never for the first entry.
 */
bool
groups_add(Groups *groups, Label label, const BoardEntry *entry)
{
	Group *group = groups->current;

	/* Nearly all entries of a large board need nothing but their key stored. */
	if (group != NULL && entry->key < group->list_floor &&
		group->keys.length < group->keys.capacity && label_equal(group->label, label))
	{
		group->keys.words[group->keys.length++] = entry->key;
		group->digest += board_entry_digest(entry);
		return true;
	}
	return find_and_add(groups, label, entry);
}

/* Makes groups_next() go in the bytewise order of the labels.  Call it before that. */
void
groups_order_by_label(Groups *groups)
{
	LabelOrder *order = MemoryContextAllocHuge(groups->context, groups->count * sizeof(LabelOrder));
	Size place = groups->count;

	/* The newest group comes first, and labels often arrive in order. */
	for (Group *group = groups->unread; group != NULL; group = group->next)
	{
		uint64 prefix = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < sizeof(prefix); i++)
			prefix = prefix << 8 | (i < group->label.length ? (uint8) group->label.bytes[i] : 0);
		order[--place] = (LabelOrder){prefix, group};
	}
	Assert(place == 0);
	sort_labels(order, groups->count);
	groups->unread = NULL;
	for (place = groups->count; place-- > 0;)
	{
		order[place].group->next = groups->unread;
		groups->unread = order[place].group;
	}
	pfree(order);
}

/* Returns how many of a group's records the top list has room for. */
static Size
listed_records(const Groups *groups, const Group *group)
{
	return Min(group->records.length, groups->list_capacity);
}

/* Passes on the current group's listed entries, best first. */
static void
send_entries(void *source, EntryConsumer consume, void *state)
{
	const Groups *groups = source;
	Size listed = listed_records(groups, groups->current);

	for (Size i = 0; i < listed; i++)
	{
		BoardEntry entry = record_read(&groups->spec, record_at(groups, groups->current, i));

		CHECK_FOR_INTERRUPTS();
		consume(state, &entry);
	}
}

/*
 * Passes on all of the current group's keys, best first: those of its records, then
 * the bare ones.
 */
static void
send_keys(void *source, KeyConsumer consume, void *state)
{
	const Groups *groups = source;
	const Group *group = groups->current;
	BoardKey keys[KEYS_PER_CALL];

	for (Size first = 0; first < group->records.length; first += KEYS_PER_CALL)
	{
		Size count = Min(group->records.length - first, KEYS_PER_CALL);

		CHECK_FOR_INTERRUPTS();
		for (Size i = 0; i < count; i++)
			keys[i] = record_key(record_at(groups, group, first + i));
		consume(state, keys, count);
	}
	for (Size first = 0; first < group->keys.length; first += KEYS_PER_CALL)
	{
		CHECK_FOR_INTERRUPTS();
		consume(state, group->keys.words + first, Min(group->keys.length - first, KEYS_PER_CALL));
	}
}

/*
 * Sorts the next group and describes it in *board, or returns false after the
 * last.  Nothing may be added afterwards.
 */
bool
groups_next(Groups *groups, SortedBoard *board)
{
	Group *group = groups->current = groups->unread;

	CHECK_FOR_INTERRUPTS();
	if (group == NULL)
		return false;
	Assert(group->records.length > 0);
	groups->unread = group->next;
	sort_records(groups, group);
	sort_keys(groups, group);
	*board = (SortedBoard){.label = group->label,
						   .entries = (int64) group->records.length + group->keys.length,
						   .digest = group->digest,
						   .listed = (int64) listed_records(groups, group),
						   .send_entries = send_entries,
						   .send_keys = send_keys,
						   .source = groups};
	for (int64 i = 0; groups->spec.byte_ids && i < board->listed; i++)
		board->id_bytes += record_id(&groups->spec, record_at(groups, group, i))->length;
	return true;
}
