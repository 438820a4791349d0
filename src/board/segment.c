/*-------------------------------------------------------------------------
 *
 * segment.c
 *	  The ranges of keys for which a board has exact counts.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* Returns the narrowest range around a key whose counts are exact. */
BoardSegment
board_segment_of(const Board *board, BoardKey key)
{
	BoardSegment segment = {.ceiling = key, .floor = key};
	uint32 bucket;

	if (key >= board->cut_key)
	{
		int64 end = key == board->cut_key ? board_above_histogram(board)
										  : board_list_better(board, key - 1);

		segment.before = board_list_better(board, key);
		segment.count = end - segment.before;
		return segment;
	}

	bucket = board_bucket_of(board, key);
	segment.before = board_above_histogram(board) + counters_before(board_counts(board), bucket);
	if (bucket == board->low_bucket)
	{
		segment.before += counters_before(board_lows(board), board->low_ceiling - key);
		segment.count = board_lows(board).counts[board->low_ceiling - key];
	}
	else if (board_counts(board).counts[bucket] > 0)
	{
		segment.ceiling = board_ceiling(board, bucket);
		segment.floor = board_floors(board)[bucket];
		segment.count = board_counts(board).counts[bucket];
	}
	return segment;
}

/* Returns the narrowest range with exact counts that holds the entry in a place. */
BoardSegment
board_segment_at(const Board *board, int64 place)
{
	uint32 bucket;
	uint32 rest;

	Assert(place >= 0 && place < board->entries);
	if (place < board->listed)
		return board_segment_of(board, board_listed_entry(board, place).key);
	if (place < board_above_histogram(board))
		return board_segment_of(board, board->cut_key);

	rest = (uint32) (place - board_above_histogram(board));
	bucket = counters_find(board_counts(board), rest);
	if (bucket != board->low_bucket)
		return board_segment_of(board, board_floors(board)[bucket]);
	rest -= counters_before(board_counts(board), bucket);
	return board_segment_of(board, board->low_ceiling - counters_find(board_lows(board), rest));
}
