/*-------------------------------------------------------------------------
 *
 * block.c
 *	  Sizing, laying out and copying the block that holds a board.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/*
 * A default board fills seven pages, less some room for its owner's header.
 * From LARGE_ENTRIES on, ranks span so many doublings that it takes all of
 * the 30 KiB that a board may have.
 */
#define USUAL_SIZE (28 * 1024 - 128)
#define LARGE_SIZE (30 * 1024 - 128)
#define LARGE_ENTRIES 2000000
#define DEFAULT_TOP_SIZE 1000
#define DEFAULT_LOW_MAX 300

#define FIRST_SLOTS 4
#define MAX_HEAP ((Size) 1000 * 1024 * 1024)

static uint32
low_counters(const BoardSpec *spec, BoardRoom room)
{
	return room.buckets > 0 ? (uint32) (spec->low_max + 1) : 0;
}

/* Sets the offsets of the sections, and gives the size of the whole. */
static Size
place_sections(Board *board, const BoardSpec *spec, BoardRoom room)
{
	board->room = room;
	board->lows = low_counters(spec, room);
	board->counts_offset = BOARD_HEADER_SIZE + room.buckets * sizeof(BoardKey);
	board->lows_offset = board->counts_offset + counters_size(room.buckets);
	board->list_offset =
		TYPEALIGN(sizeof(BoardKey), board->lows_offset + counters_size(board->lows));
	board->heap_offset = board->list_offset + room.slots * sizeof(ListEntry);
	return board_size(board);
}

Size
board_size(const Board *board)
{
	return MAXALIGN(board->heap_offset + board->room.heap);
}

Size
board_room_size(const BoardSpec *spec, BoardRoom room)
{
	Board header;

	return place_sections(&header, spec, room);
}

int
board_list_capacity(const BoardSpec *spec)
{
	return spec->top_size + BOARD_SLACK;
}

/* Buckets get what the rest leaves, but never less than on a default board. */
uint32
board_bucket_room(const BoardSpec *spec, int64 entries)
{
	Size bytes = entries < LARGE_ENTRIES ? USUAL_SIZE : LARGE_SIZE;

	bytes -= BOARD_HEADER_SIZE + sizeof(BoardKey);
	bytes -= (Min(spec->top_size, DEFAULT_TOP_SIZE) + BOARD_SLACK) * sizeof(ListEntry);
	bytes -= counters_size(Min(spec->low_max, DEFAULT_LOW_MAX) + 1);
	bytes -= counters_blocks(BOARD_MAX_BUCKETS) * sizeof(uint32);
	return Min(bytes / (sizeof(BoardKey) + sizeof(uint32)), BOARD_MAX_BUCKETS);
}

/* Half as much again as the ids need, so that compaction is rare. */
Size
board_heap_room(const BoardSpec *spec, Size ids, Size id_bytes)
{
	Size needed = ids * BOARD_TAG_SIZE + id_bytes;

	return spec->byte_ids ? Min(needed + needed / 2, MAX_HEAP) : 0;
}

/* Makes an empty board. */
void
board_lay_out(Board *board, const BoardSpec *spec, BoardRoom room)
{
	memset(board, 0, BOARD_HEADER_SIZE);
	board->spec = *spec;
	board->low_ceiling = board_key_from_int(spec->ascending ? 0 : spec->low_max, spec->ascending);
	board->low_bucket = BOARD_NO_BUCKET;
	place_sections(board, spec, room);
	memset((char *) board + board->counts_offset, 0, board->list_offset - board->counts_offset);
}

static BoardRoom
empty_room(const BoardSpec *spec)
{
	BoardRoom room = {.slots = FIRST_SLOTS};

	room.heap = board_heap_room(spec, FIRST_SLOTS, FIRST_SLOTS * sizeof(int64));
	return room;
}

Size
board_empty_size(const BoardSpec *spec)
{
	return board_room_size(spec, empty_room(spec));
}

void
board_init(Board *board, const BoardSpec *spec)
{
	board_lay_out(board, spec, empty_room(spec));
}

/* Copies a board into other room, which has as many buckets if it had any. */
void
board_copy(Board *to, const Board *from, BoardRoom room)
{
	memcpy(to, from, BOARD_HEADER_SIZE);
	place_sections(to, &from->spec, room);
	if (from->room.buckets > 0)
	{
		Assert(room.buckets == from->room.buckets);
		memcpy(board_floors(to), board_floors(from), from->list_offset - BOARD_HEADER_SIZE);
	}
	else if (room.buckets > 0)
		board_histogram_init(to);

	to->listed = to->heap_used = to->heap_dead = 0;
	for (int place = 0; place < board_listed(from); place++)
	{
		BoardEntry entry = board_listed_entry(from, place);

		board_top_append(to, &entry);
	}
	to->top_version = from->top_version;
}

static BoardRoom
grown_room(const Board *from, const BoardEntry *entry)
{
	BoardRoom room = from->room;
	uint32 capacity = board_list_capacity(&from->spec);
	Size heap =
		board_heap_room(&from->spec, from->listed + 1, board_top_id_bytes(from) + entry->id.length);

	if (from->listed == room.slots)
		room.slots = Min(room.slots + room.slots / 2 + FIRST_SLOTS, capacity);
	if (from->listed == capacity && room.buckets == 0)
		room.buckets = board_bucket_room(&from->spec, from->entries);
	room.heap = Max(room.heap, heap);
	return room;
}

Size
board_grown_size(const Board *from, const BoardEntry *entry)
{
	return board_room_size(&from->spec, grown_room(from, entry));
}

void
board_grow(Board *to, const Board *from, const BoardEntry *entry)
{
	board_copy(to, from, grown_room(from, entry));
}

void
board_refresh(Board *copy, const Board *from)
{
	Assert(board_size(copy) == board_size(from));
	if (copy->top_version != from->top_version)
	{
		memcpy(board_list(copy), board_list(from), from->listed * sizeof(ListEntry));
		memcpy(board_heap(copy), board_heap(from), from->heap_used);
	}
	if (copy->floors_version != from->floors_version)
		memcpy(board_floors(copy), board_floors(from), from->buckets * sizeof(BoardKey));
	if (copy->lows_version != from->lows_version)
		memcpy(board_lows(copy).totals, board_lows(from).totals, counters_size(from->lows));
	memcpy(board_counts(copy).totals, board_counts(from).totals, counters_size(from->room.buckets));
	memcpy(copy, from, BOARD_HEADER_SIZE);
}
