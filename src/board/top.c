/*-------------------------------------------------------------------------
 *
 * top.c
 *	  The list: a sorted array of the best entries, and a heap for their ids.
 *
 * A byte id lies in the heap behind a tag.  A dead id's tag is DEAD plus its
 * length.  A live id's tag is scratch space, in which compaction notes the slot
 * that owns it; so the heap is compacted in place, in one pass.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

#define DEAD ((uint32) 1 << 31)

BoardEntry
board_listed_entry(const Board *board, int place)
{
	const ListEntry *slot = &board_list(board)[place];
	BoardEntry entry = {.key = slot->key};

	Assert(place >= 0 && place < board_listed(board));
	if (board->spec.byte_ids)
	{
		entry.id.bytes = board_heap(board) + slot->id.heap.offset;
		entry.id.length = slot->id.heap.length;
	}
	else
		entry.id.number = slot->id.number;
	return entry;
}

/* How many listed entries have a better key. */
uint32
board_top_better(const Board *board, BoardKey key)
{
	const ListEntry *slots = board_list(board);
	Size first = 0;

	for (Size length = (Size) board->listed + 1; length > 1; length -= length / 2)
		first += (length / 2) & -(Size) (slots[first + length / 2 - 1].key > key);
	return (uint32) first;
}

/* How many listed entries sort before an entry or equal it. */
static uint32
place_after(const Board *board, const BoardEntry *entry)
{
	uint32 first = board_top_better(board, entry->key);
	uint32 end = board->listed;

	if (first == end || board_list(board)[first].key != entry->key)
		return first;
	while (first < end)
	{
		uint32 middle = first + (end - first) / 2;
		BoardEntry other = board_listed_entry(board, (int) middle);

		if (board_entry_compare(&other, entry) <= 0)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/* An entry's place in the list, or -1. */
int
board_top_find(const Board *board, const BoardEntry *entry)
{
	int place = (int) place_after(board, entry) - 1;
	BoardEntry found;

	if (place < 0)
		return -1;
	found = board_listed_entry(board, place);
	return board_entry_compare(&found, entry) == 0 ? place : -1;
}

/* The total length of the listed ids. */
Size
board_top_id_bytes(const Board *board)
{
	if (!board->spec.byte_ids)
		return 0;
	return board->heap_used - board->heap_dead - board->listed * BOARD_TAG_SIZE;
}

static void
set_tag(Board *board, const ListEntry *slot, uint32 tag)
{
	memcpy(board_heap(board) + slot->id.heap.offset - BOARD_TAG_SIZE, &tag, BOARD_TAG_SIZE);
}

static void
compact_heap(Board *board)
{
	ListEntry *slots = board_list(board);
	char *heap = board_heap(board);
	uint32 kept = 0;

	for (uint32 place = 0; place < board->listed; place++)
		set_tag(board, &slots[place], place);

	for (uint32 next = 0; next < board->heap_used;)
	{
		uint32 tag;
		uint32 size;

		memcpy(&tag, heap + next, BOARD_TAG_SIZE);
		size = BOARD_TAG_SIZE + ((tag & DEAD) ? tag - DEAD : slots[tag].id.heap.length);
		if (!(tag & DEAD))
		{
			memmove(heap + kept, heap + next, size);
			slots[tag].id.heap.offset = kept + BOARD_TAG_SIZE;
			kept += size;
		}
		next += size;
	}
	board->heap_used = kept;
	board->heap_dead = 0;
}

static bool
fits_at_heap_end(const Board *board, const BoardEntry *entry)
{
	return (Size) board->heap_used + BOARD_TAG_SIZE + entry->id.length <= board->room.heap;
}

/* A heap that compaction would leave nearly full should grow instead. */
bool
board_top_heap_has_room(const Board *board, const BoardEntry *entry)
{
	Size wanted;

	if (!board->spec.byte_ids || fits_at_heap_end(board, entry))
		return true;
	wanted = board_heap_room(&board->spec, board->listed + 1,
							 board_top_id_bytes(board) + entry->id.length);
	return wanted - wanted / 8 <= board->room.heap &&
		   board_top_id_bytes(board) + entry->id.length + (board->listed + 1) * BOARD_TAG_SIZE <=
			   board->room.heap;
}

static void
insert_at(Board *board, uint32 place, const BoardEntry *entry)
{
	ListEntry *slots = board_list(board);
	ListEntry slot = {.key = entry->key, .id.number = entry->id.number};

	Assert(board->listed < board->room.slots);
	if (board->spec.byte_ids)
	{
		if (!fits_at_heap_end(board, entry))
			compact_heap(board);
		Assert(fits_at_heap_end(board, entry));
		slot.id.heap.offset = board->heap_used + BOARD_TAG_SIZE;
		slot.id.heap.length = entry->id.length;
		if (entry->id.length > 0)
			memcpy(board_heap(board) + slot.id.heap.offset, entry->id.bytes, entry->id.length);
		board->heap_used = slot.id.heap.offset + entry->id.length;
	}
	if (place < board->listed)
		memmove(&slots[place + 1], &slots[place], (board->listed - place) * sizeof(ListEntry));
	slots[place] = slot;
	board->listed++;
	board->top_version++;
}

void
board_top_append(Board *board, const BoardEntry *entry)
{
	insert_at(board, board->listed, entry);
}

void
board_top_insert(Board *board, const BoardEntry *entry)
{
	insert_at(board, place_after(board, entry), entry);
}

void
board_top_delete(Board *board, uint32 place)
{
	ListEntry *slot = &board_list(board)[place];

	if (board->spec.byte_ids)
	{
		set_tag(board, slot, DEAD + slot->id.heap.length);
		board->heap_dead += BOARD_TAG_SIZE + slot->id.heap.length;
	}
	board->listed--;
	memmove(slot, slot + 1, (board->listed - place) * sizeof(ListEntry));
	board->top_version++;
}
