/*-------------------------------------------------------------------------
 *
 * fit.c
 *	  Making a board from all of its keys in order, or from another board's tree.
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
	Size needed; /* see board_fit_needed() */
	TreeLoader loader;
	Piece pieces[MAX_PIECES]; /* last: a small board needs few */
};

/* Returns the scratch space that is enough for any fit. */
Size
board_fit_scratch_size(void)
{
	return sizeof(BoardFit);
}

/*
 * Returns the scratch space for a fit of this many entries.  Every piece holds at
 * least one unlisted entry, so a small board needs only the start of the array.
 */
Size
board_fit_scratch_for(const BoardSpec *spec, int64 entries)
{
	int64 unlisted = Max(entries - board_list_capacity(spec), 0);

	return offsetof(BoardFit, pieces) + Min(unlisted, MAX_PIECES) * sizeof(Piece);
}

/* The room of a fitted board.  A small array gets some spare, so the next entry fits. */
static BoardRoom
fitted_room(const BoardSpec *spec, int64 entries, Size id_bytes, bool tree)
{
	int64 capacity = board_list_capacity(spec);
	BoardRoom room = {.tree = tree};

	if (entries > capacity)
		room.buckets = board_bucket_room(spec, entries);
	if (!tree)
	{
		room.listed = Min(entries + entries / 8 + 2, capacity);
		room.heap = board_heap_room(spec, room.listed, id_bytes);
	}
	return room;
}

/* Returns the size of a fitted board's block, or BOARD_IMPOSSIBLE_SIZE past a limit. */
Size
board_fit_size(const BoardSpec *spec, int64 entries, Size id_bytes)
{
	bool tree = board_spec_has_tree(spec);

	if (entries > BOARD_MAX_ENTRIES || (!tree && id_bytes > BOARD_MAX_ID_BYTES))
		return BOARD_IMPOSSIBLE_SIZE;
	return board_room_size(spec, fitted_room(spec, entries, id_bytes, tree));
}

/* Lays out the board, and resets the fit. */
static void
begin_fit(BoardFit *fit, Board *board, const BoardSpec *spec, BoardRoom room, int64 entries,
		  uint64 digest)
{
	board_lay_out(board, spec, room);
	board->entries = (uint32) entries;
	board->digest = digest;

	/* Start from a version that the board which this one replaces is unlikely to have had. */
	board->top_version = digest;

	memset(fit, 0, offsetof(BoardFit, loader));
	fit->board = board;
	if (room.tree)
		tree_load_begin(&fit->loader, board_tree(board));
}

/* Starts a fit, in a block of board_fit_size(). */
void
board_fit_begin(BoardFit *fit, Board *board, const BoardSpec *spec, int64 entries, Size id_bytes,
				uint64 digest, bool local)
{
	begin_fit(fit, board, spec, fitted_room(spec, entries, id_bytes, board_spec_has_tree(spec)),
			  entries, digest);
	if (local)
		board_set_local(board);
}

/* Appends the next entry to the list. */
void
board_fit_list(BoardFit *fit, const BoardEntry *entry)
{
	if (fit->board->room.tree)
		tree_load_entry(&fit->loader, entry);
	else
		board_array_append(fit->board, entry);
	fit->better++;
}

/* Completes the list, unless that is done.  False if its tree lacks nodes. */
static bool
finish_list(BoardFit *fit)
{
	Board *board = fit->board;

	if (!board->room.tree || board->listed > 0)
		return true;
	if (!tree_load_flush(&fit->loader))
		return false;
	board_tree_changed(board);
	return true;
}

/*
 * Puts the cut at the best unlisted key, which "ties" unlisted entries have.  A fit
 * does not see their ids, so the cut is the best that they could be: the last listed
 * entry if that has the same key, and otherwise the first possible entry with the key.
 */
static void
place_cut(Board *board, BoardKey key, uint32 ties)
{
	BoardEntry cut = board_listed_entry(board, board_listed(board) - 1);

	if (cut.key != key)
		cut = (BoardEntry){.key = key, .id.number = board->spec.byte_ids ? 0 : PG_INT64_MIN};
	board_set_cut(board, &cut, ties);
}

/* Adds entries to the last piece; false if they are too many, or it would span the low scores. */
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

/* Counts the run of equal keys: at the cut, on a low counter or in a piece. */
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

/*
 * Adds as many keys to the last piece as it has room for, reading only those at the
 * end, and returns how many.  It stops between two different keys, since a tie must
 * stay in one piece, and leaves at least one key for the caller.
 */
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

/* Takes the next keys, best first.  Those of listed entries are skipped. */
void
board_fit_keys(BoardFit *fit, const BoardKey *keys, Size count)
{
	Size next;

	if (fit->board->spec.exact || !finish_list(fit))
		return;
	next = Min(count, (Size) (fit->board->listed - fit->skipped));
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

/* Chooses the buckets.  If the tree lacked nodes, releases the board and returns false. */
bool
board_fit_end(BoardFit *fit)
{
	bool complete = finish_list(fit);

	fit->needed = board_memory(fit->board);
	if (!complete)
	{
		fit->needed += fit->loader.missing;
		board_release(fit->board);
		return false;
	}
	if (fit->run_count > 0)
		end_run(fit);
	Assert(fit->better == fit->board->entries);
	if (fit->board->room.buckets > 0)
		board_place_edges(fit->board, fit->pieces, fit->piece_count);
	return true;
}

/* After board_fit_end(), returns about how many bytes the whole board takes, or would have. */
Size
board_fit_needed(const BoardFit *fit)
{
	return fit->needed;
}

/*
 * Makes the pieces that board_fit_keys() would make from an exact board's keys below
 * the fitted list.  It looks up only the ends of each piece, so a large board takes
 * little longer than a small one.
 */
static void
fit_sampled_keys(BoardFit *fit, const Board *from)
{
	while (fit->better < from->entries)
	{
		BoardSegment run = board_segment_at(from, fit->better);
		int64 end;

		fit->run_key = run.floor;
		fit->run_count = run.before + run.count - fit->better;
		end_run(fit);

		/* Like leap(): take the whole runs for which the last piece has room. */
		end = Min(fit->better + fit->piece_room, (int64) from->entries - 1);
		if (end > fit->better)
			end = board_list_better(from, board_listed_entry(from, end).key);
		if (end > fit->better &&
			extend_piece(fit, board_listed_entry(from, end - 1).key, end - fit->better))
			fit->better = end;
	}
}

/* Gives the spec and the room of a board's condensed form; false if its ids are too long. */
static bool
plan_condensed(const Board *board, BoardSpec *spec, BoardRoom *room)
{
	Size id_bytes = 0;
	int64 listed;
	ListReader reader;

	Assert(board_ranks_by_key(&board->spec));
	*spec = board->spec;
	spec->exact = false;
	listed = Min(board->listed, board_list_capacity(spec));
	board_list_start(&reader, board, 0);
	for (int64 place = 0; spec->byte_ids && place < listed; place++)
		id_bytes += board_list_next(&reader)->id.length;

	*room = fitted_room(spec, board->entries, id_bytes, false);
	if (!board->spec.exact)
		room->buckets = board->room.buckets;
	return id_bytes <= BOARD_MAX_ID_BYTES;
}

/* Returns the size that board_condense() needs, or BOARD_IMPOSSIBLE_SIZE. */
Size
board_condensed_size(const Board *board)
{
	BoardSpec spec;
	BoardRoom room;

	if (!plan_condensed(board, &spec, &room))
		return BOARD_IMPOSSIBLE_SIZE;
	return board_room_size(&spec, room);
}

/* Makes a read-only board with an array from one with a tree.  An exact one gets a histogram. */
void
board_condense(Board *to, const Board *from, BoardFit *scratch)
{
	BoardSpec spec;
	BoardRoom room;
	ListReader reader;

	plan_condensed(from, &spec, &room);
	if (!from->spec.exact)
	{
		board_copy(to, from, room);
		return;
	}
	begin_fit(scratch, to, &spec, room, from->entries, from->digest);
	board_list_start(&reader, from, 0);
	while (to->listed < Min(from->entries, board_list_capacity(&spec)))
		board_fit_list(scratch, board_list_next(&reader));
	fit_sampled_keys(scratch, from);
	board_fit_end(scratch);
}
