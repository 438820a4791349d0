/*-------------------------------------------------------------------------
 *
 * array.c
 *	  A list as a sorted array in the board's block, and a heap for their ids.
 *
 * A byte id lies in the heap behind a tag.  A dead id's tag is DEAD plus its
 * length.  A live id's tag is scratch space, in which compaction notes the place
 * of its entry; so the heap is compacted in place, in one pass.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

#define DEAD ((uint32) 1 << 31)

/* Returns the entry in a place.  A byte id points into the heap. */
static inline BoardEntry
entry_at(const Board *board, uint32 place)
{
	const ListEntry *item = &board_array(board)[place];
	BoardEntry entry = {.key = item->key};

	Assert(place < board->listed);
	if (board->spec.tie_break)
		entry.tie = (BoardTie){board_tie_values(board)[place], board_tie_nulls(board)[place]};
	if (board->spec.byte_ids)
	{
		entry.id.bytes = board_heap(board) + item->id.heap.offset;
		entry.id.length = item->id.heap.length;
	}
	else
		entry.id.number = item->id.number;
	return entry;
}

/* Reads so many entries, from a place on.  The usual kind of list gets a loop without tests. */
void
board_array_read(const Board *board, uint32 first, int count, BoardEntry *out)
{
	const ListEntry *items = board_array(board) + first;

	if (board->spec.tie_break || board->spec.byte_ids)
		for (int i = 0; i < count; i++)
			out[i] = entry_at(board, first + i);
	else
		for (int i = 0; i < count; i++)
			out[i] = (BoardEntry){.key = items[i].key, .id.number = items[i].id.number};
}

/* How many listed entries have a better key. */
uint32
board_array_better(const Board *board, BoardKey key)
{
	const ListEntry *items = board_array(board);
	Size first = 0;

	for (Size length = (Size) board->listed + 1; length > 1; length -= length / 2)
		first += (length / 2) & -(Size) (items[first + length / 2 - 1].key > key);
	return (uint32) first;
}

/* How many listed entries sort before an entry, or with after_equal also equal it. */
static uint32
place_for(const Board *board, const BoardEntry *entry, bool after_equal)
{
	uint32 first = board_array_better(board, entry->key);
	uint32 end = board->listed;

	if (first == end || board_array(board)[first].key != entry->key)
		return first;
	while (first < end)
	{
		uint32 middle = first + (end - first) / 2;
		BoardEntry other = entry_at(board, middle);

		if (board_entry_compare(&other, entry) < (after_equal ? 1 : 0))
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/* How many listed entries sort strictly before an entry; *found says if the next equals it. */
uint32
board_array_before(const Board *board, const BoardEntry *entry, bool *found)
{
	uint32 place = place_for(board, entry, false);

	*found = false;
	if (place < board->listed)
	{
		BoardEntry next = entry_at(board, place);

		*found = board_entry_compare(&next, entry) == 0;
	}
	return place;
}

/* The total length of the listed ids. */
Size
board_array_id_bytes(const Board *board)
{
	if (!board->spec.byte_ids)
		return 0;
	return board->heap_used - board->heap_dead - board->listed * BOARD_TAG_SIZE;
}

/* Writes the tag in front of an entry's id. */
static void
set_tag(Board *board, const ListEntry *item, uint32 tag)
{
	memcpy(board_heap(board) + item->id.heap.offset - BOARD_TAG_SIZE, &tag, BOARD_TAG_SIZE);
}

/* Moves the live ids to the start of the heap. */
static void
compact_heap(Board *board)
{
	ListEntry *items = board_array(board);
	char *heap = board_heap(board);
	uint32 kept = 0;

	for (uint32 place = 0; place < board->listed; place++)
		set_tag(board, &items[place], place);

	for (uint32 next = 0; next < board->heap_used;)
	{
		uint32 tag;
		uint32 size;

		memcpy(&tag, heap + next, BOARD_TAG_SIZE);
		size = BOARD_TAG_SIZE + ((tag & DEAD) ? tag - DEAD : items[tag].id.heap.length);
		if (!(tag & DEAD))
		{
			memmove(heap + kept, heap + next, size);
			items[tag].id.heap.offset = kept + BOARD_TAG_SIZE;
			kept += size;
		}
		next += size;
	}
	board->heap_used = kept;
	board->heap_dead = 0;
}

/* Is there room for an id behind the last one? */
static bool
fits_at_heap_end(const Board *board, const BoardEntry *entry)
{
	return (Size) board->heap_used + BOARD_TAG_SIZE + entry->id.length <= board->room.heap;
}

/* Would there be room for an id once the dead ones are gone? */
static bool
fits_in_compact_heap(const Board *board, const BoardEntry *entry)
{
	Size live = board->heap_used - board->heap_dead;

	return !board->spec.byte_ids || live + BOARD_TAG_SIZE + entry->id.length <= board->room.heap;
}

/*
 * Can the heap take an id, or should the board grow first?  It should also grow if
 * compaction would leave the heap nearly full, or every few additions would compact it
 * again.
 */
bool
board_array_heap_suffices(const Board *board, const BoardEntry *entry)
{
	Size wanted;

	if (!board->spec.byte_ids || fits_at_heap_end(board, entry))
		return true;
	wanted = board_heap_room(&board->spec, board->listed + 1,
							 board_array_id_bytes(board) + entry->id.length);
	return wanted - wanted / 8 <= board->room.heap && fits_in_compact_heap(board, entry);
}

/* Moves the entries from one place to the end of the list, so that they start at another. */
static void
move_tail(Board *board, uint32 to, uint32 from)
{
	Size count = board->listed - from;

	if (count == 0)
		return;
	memmove(&board_array(board)[to], &board_array(board)[from], count * sizeof(ListEntry));
	if (board->spec.tie_break)
	{
		uint64 *values = board_tie_values(board);
		bool *nulls = board_tie_nulls(board);

		memmove(&values[to], &values[from], count * sizeof(uint64));
		memmove(&nulls[to], &nulls[from], count * sizeof(bool));
	}
}

/* Puts an entry in a place, and moves the later ones down.  The block must have room for it. */
static void
insert_at(Board *board, uint32 place, const BoardEntry *entry)
{
	ListEntry item = {.key = entry->key, .id.number = entry->id.number};

	Assert(board->listed < board->room.listed);
	if (board->spec.byte_ids)
	{
		if (!fits_at_heap_end(board, entry))
			compact_heap(board);
		Assert(fits_at_heap_end(board, entry));
		item.id.heap.offset = board->heap_used + BOARD_TAG_SIZE;
		item.id.heap.length = entry->id.length;
		if (entry->id.length > 0)
			memcpy(board_heap(board) + item.id.heap.offset, entry->id.bytes, entry->id.length);
		board->heap_used = item.id.heap.offset + entry->id.length;
	}
	move_tail(board, place + 1, place);
	board_array(board)[place] = item;
	if (board->spec.tie_break)
	{
		board_tie_values(board)[place] = entry->tie.value;
		board_tie_nulls(board)[place] = entry->tie.is_null;
	}
	board->listed++;
	board->top_version++;
}

/* Lists an entry that sorts before none of the listed ones. */
void
board_array_append(Board *board, const BoardEntry *entry)
{
	insert_at(board, board->listed, entry);
}

/* Lists an entry in its place, after any equal ones. */
void
board_array_insert(Board *board, const BoardEntry *entry)
{
	insert_at(board, place_for(board, entry, true), entry);
}

/* Deletes the entry in a place.  Its id stays in the heap until the next compaction. */
void
board_array_delete(Board *board, uint32 place)
{
	ListEntry *item = &board_array(board)[place];

	if (board->spec.byte_ids)
	{
		set_tag(board, item, DEAD + item->id.heap.length);
		board->heap_dead += BOARD_TAG_SIZE + item->id.heap.length;
	}
	move_tail(board, place, place + 1);
	board->listed--;
	board->top_version++;
}

/* Deletes one listed entry that equals this one.  False if there is none. */
bool
board_array_remove(Board *board, const BoardEntry *entry)
{
	bool found;
	uint32 place = board_array_before(board, entry, &found);

	if (found)
		board_array_delete(board, place);
	return found;
}
