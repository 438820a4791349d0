/*-------------------------------------------------------------------------
 *
 * undo.c
 *	  Notes with which a copy gets back what an addition pushed off its list.
 *
 * A note describes the board before the addition: the last entry of its
 * list, and its cut.  Those are facts about the board's contents, so they hold
 * for any board with the same contents, whatever fits and refills it has been
 * through.  The digest says whether the contents are the same.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* The pointers in its entries are not used. */
typedef struct Note
{
	uint64 digest;
	uint32 entries;
	uint32 listed;
	uint32 cut_ties;
	BoardEntry cut;
	BoardEntry last;
	bool has_last;					 /* false if the addition only raised the cut */
	char ids[FLEXIBLE_ARRAY_MEMBER]; /* the cut's, then the last entry's */
} Note;

/*
 * Will removing an added entry again leave the list without its present last
 * entry?  It will if that is pushed off, or is removed in place of an unlisted
 * duplicate.
 */
static bool
costs_last(const Board *board, const BoardEntry *adding, Placement placement)
{
	BoardEntry last;

	if (placement == PLACE_DISPLACING_LAST)
		return true;
	if (placement == PLACE_IN_LIST || board->listed == 0)
		return false;
	last = board_listed_entry(board, board->listed - 1);
	return board_entry_compare(adding, &last) == 0;
}

Size
board_note_size(const Board *board, const BoardEntry *adding)
{
	Size size = offsetof(Note, ids) + board->cut_id_length;
	Placement placement;

	if (adding->key < board->cut_key)
		return 0;
	placement = board_placement(board, adding);
	if (costs_last(board, adding, placement))
		return MAXALIGN(size + board_listed_entry(board, board->listed - 1).id.length);
	return placement == PLACE_AT_CUT ? MAXALIGN(size) : 0;
}

/* Copies an entry into a note, and its id to "bytes". */
static void
store_entry(BoardEntry *to, char *bytes, BoardEntry entry)
{
	if (entry.id.length > 0)
		memcpy(bytes, entry.id.bytes, entry.id.length);
	*to = entry;
	to->id.bytes = NULL;
}

void
board_note_write(const Board *board, const BoardEntry *adding, void *out)
{
	Note *note = out;

	Assert(board_note_size(board, adding) > 0);
	memset(note, 0, offsetof(Note, ids));
	note->digest = board->digest;
	note->entries = board->entries;
	note->listed = board->listed;
	note->cut_ties = board->cut_ties;
	store_entry(&note->cut, note->ids, board_cut(board));
	note->has_last = costs_last(board, adding, board_placement(board, adding));
	if (note->has_last)
		store_entry(&note->last, note->ids + note->cut.id.length,
					board_listed_entry(board, board->listed - 1));
}

/* Moves the best unlisted entry to the list.  The caller lowers the cut behind it. */
static bool
relist(Board *board, const BoardEntry *entry)
{
	if (!board->room.tree && !board_array_can_hold(board, entry))
		return false;
	return board_list_insert(board, entry) && board_uncount(board, entry->key, 1);
}

/* Gives a board the list and the cut that a note describes, or longer and lower ones. */
static bool
restore(Board *board, const Note *note)
{
	int64 lacking = (int64) note->listed - board->listed;
	BoardEntry present = board_cut(board);
	BoardEntry cut = note->cut;
	BoardEntry last = note->last;

	cut.id.bytes = note->ids;
	last.id.bytes = note->ids + cut.id.length;
	if (board->digest != note->digest || board->entries != note->entries ||
		lacking > (note->has_last ? 1 : 0))
		return false;
	if (lacking < 0)
		return true;
	if (lacking > 0 && !relist(board, &last))
		return false;

	/* Both cuts are true of the unlisted entries, so keep the lower one. */
	if (board->cut_ties > 0 && board_entry_compare(&present, &cut) >= 0)
		return true;
	return board_lower_cut(board, &cut, note->cut_ties);
}

bool
board_note_undo(Board *board, const void *note)
{
	return restore(board, note);
}
