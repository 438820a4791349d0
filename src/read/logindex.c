/*-------------------------------------------------------------------------
 *
 * logindex.c
 *	  A transaction's pending changes, by board.
 *
 * Readers make the index as they need it, so writers pay nothing, and a
 * statement that reads ten thousand boards passes over the log once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "read/logindex.h"
#include "util/map.h"

typedef struct BoardPlaces
{
	LogPlace *places;
	Size count;
	Size capacity;
} BoardPlaces;

typedef struct LogIndex
{
	MemoryContext context;
	Map *by_label;
	uint64 log_identity;
	Size offset; /* how far it has got */
	Size mark;
} LogIndex;

static LogIndex *
current_index(Pending *pending)
{
	MemoryContext context;
	LogIndex *index = pending->index;

	if (index != NULL && index->log_identity == pending->log_identity)
		return index;
	pending->index = NULL;
	if (index != NULL)
		MemoryContextDelete(index->context);
	context = AllocSetContextCreate(GetMemoryChunkContext(pending), "approx_rank pending index",
									ALLOCSET_START_SMALL_SIZES);
	index = MemoryContextAlloc(context, sizeof(LogIndex));
	*index = (LogIndex){context, map_create(context), pending->log_identity, 0, 0};
	pending->index = index;
	return index;
}

static void
add_place(LogIndex *index, Label label, LogPlace place)
{
	BoardPlaces *board = map_get(index->by_label, 0, label);

	if (board == NULL)
	{
		board = MemoryContextAlloc(index->context, sizeof(BoardPlaces));
		*board = (BoardPlaces){MemoryContextAlloc(index->context, 2 * sizeof(LogPlace)), 0, 2};
		map_put(index->by_label, 0, label, board);
	}
	if (board->count == board->capacity)
	{
		board->places = repalloc(board->places, 2 * board->capacity * sizeof(LogPlace));
		board->capacity *= 2;
	}
	board->places[board->count++] = place;
}

const LogPlace *
logindex_places(Pending *pending, Label label, Size *count)
{
	LogIndex *index = current_index(pending);
	const BoardPlaces *board;

	while (index->offset < pending->length)
	{
		const Change *change = (const Change *) (pending->log + index->offset);

		while (index->mark + 1 < pending->nmarks &&
			   pending->marks[index->mark + 1].offset <= index->offset)
			index->mark++;
		add_place(index, change_label(change),
				  (LogPlace){index->offset, pending->marks[index->mark].command});
		index->offset += change_size(change);
	}
	board = map_get(index->by_label, 0, label);
	*count = board != NULL ? board->count : 0;
	return board != NULL ? board->places : NULL;
}
