/*-------------------------------------------------------------------------
 *
 * fit.c
 *	  Making a board from all of its keys, in order.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/fit.h"

struct BoardFit
{
	Board *board;
	int64 skipped;	  /* keys of listed entries that have gone by */
	int64 better;	  /* entries above the run */
	BoardKey run_key; /* equal keys, to which more may be added */
	int64 run_count;
	int64 piece_room; /* entries that the last piece can still take */
	int piece_count;
	Piece pieces[MAX_PIECES];
};

Size
board_fit_scratch_size(void)
{
	return sizeof(BoardFit);
}

/* A small board gets a few spare slots, so its next entry does not move it. */
static BoardRoom
fitted_room(const BoardSpec *spec, int64 entries, Size id_bytes)
{
	int64 capacity = board_list_capacity(spec);
	BoardRoom room = {.slots = Min(entries + entries / 8 + 2, capacity)};

	if (entries > capacity)
		room.buckets = board_bucket_room(spec, entries);
	room.heap = board_heap_room(spec, room.slots, id_bytes);
	return room;
}

Size
board_fit_size(const BoardSpec *spec, int64 entries, Size id_bytes)
{
	if (entries > BOARD_MAX_ENTRIES || id_bytes > BOARD_MAX_ID_BYTES)
		return BOARD_IMPOSSIBLE_SIZE;
	return board_room_size(spec, fitted_room(spec, entries, id_bytes));
}

void
board_fit_begin(BoardFit *fit, Board *board, const BoardSpec *spec, int64 entries, Size id_bytes,
				uint64 digest)
{
	board_lay_out(board, spec, fitted_room(spec, entries, id_bytes));
	board->entries = (uint32) entries;
	board->digest = digest;

	/* Keeps clear of the versions of the board that this one replaces. */
	board->top_version = digest;

	memset(fit, 0, offsetof(BoardFit, pieces));
	fit->board = board;
}

void
board_fit_list(BoardFit *fit, const BoardEntry *entry)
{
	board_top_append(fit->board, entry);
	fit->better++;
}

/* Of the best unlisted ids we know only that none precedes a listed one. */
static void
place_cut(Board *board, BoardKey key, uint32 ties)
{
	BoardEntry cut = board_listed_entry(board, board_listed(board) - 1);

	if (cut.key != key)
		cut = (BoardEntry){.key = key, .id.number = board->spec.byte_ids ? 0 : PG_INT64_MIN};
	board_set_cut(board, &cut, ties);
}

/* No piece may span the low scores. */
static bool
extend_piece(BoardFit *fit, BoardKey worst, int64 count)
{
	const Board *board = fit->board;
	Piece *piece;

	if (count > fit->piece_room)
		return false;
	piece = &fit->pieces[fit->piece_count - 1];
	if (board->lows > 0 && piece->best > board->low_ceiling && worst <= board->low_ceiling)
		return false;
	piece->worst = worst;
	piece->count += count;
	fit->piece_room -= count;
	return true;
}

static void
end_run(BoardFit *fit)
{
	Board *board = fit->board;
	BoardKey key = fit->run_key;
	uint32 count = (uint32) fit->run_count;

	if (board->cut_ties == 0)
		place_cut(board, key, count);
	else if (board_key_is_low(board, key))
		counters_add(board_lows(board), board->low_ceiling - key, count);
	else if (!extend_piece(fit, key, count))
	{
		Assert(fit->piece_count < MAX_PIECES);
		fit->pieces[fit->piece_count++] = (Piece){key, key, (uint32) fit->better, count};
		fit->piece_room = fit->better / PIECE_DIVISOR - count;
	}
	fit->better += count;
	fit->run_count = 0;
}

/* Adds whole runs to the last piece without looking at each, and says how many keys. */
static Size
leap(BoardFit *fit, const BoardKey *keys, Size count)
{
	Size taken = Min((Size) Max(fit->piece_room, 0), count - 1);

	while (taken > 0 && keys[taken - 1] == keys[taken])
		taken--;
	if (taken == 0 || !extend_piece(fit, keys[taken - 1], (int64) taken))
		return 0;
	fit->better += (int64) taken;
	return taken;
}

void
board_fit_keys(BoardFit *fit, const BoardKey *keys, Size count)
{
	Size next = Min(count, (Size) (fit->board->listed - fit->skipped));

	fit->skipped += (int64) next;
	while (next < count)
	{
		Size start;

		if (fit->run_count > 0 && keys[next] != fit->run_key)
		{
			end_run(fit);
			next += leap(fit, &keys[next], count - next);
		}
		start = next;
		while (next < count && keys[next] == keys[start])
			next++;
		fit->run_key = keys[start];
		fit->run_count += (int64) (next - start);
	}
}

void
board_fit_end(BoardFit *fit)
{
	if (fit->run_count > 0)
		end_run(fit);
	Assert(fit->better == fit->board->entries);
	if (fit->board->room.buckets > 0)
		board_place_edges(fit->board, fit->pieces, fit->piece_count);
}
