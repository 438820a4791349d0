/*-------------------------------------------------------------------------
 *
 * audit.c
 *	  Checking a board against the keys that it should hold.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"

/* A dense rank is checked once in so many entries, which is at least once in a usual leaf. */
#define RANK_CHECK_STEP 32

struct BoardAudit
{
	const Board *board;
	int64 seen;
	BoardKey last_key;
	double last_error;
	double error_sum;
	double error_max;
	const char *problem;
	uint32 bucket; /* of the last key */
	int64 cut_ties;
	ListReader list;
	BoardEntry last_listed; /* these two only on a dense board */
	int64 ranks;

	/* What the buckets, and after them the low counters, should hold. */
	uint32 counts[FLEXIBLE_ARRAY_MEMBER];
};

/* Returns the size that board_audit_begin() needs. */
Size
board_audit_size(const Board *board)
{
	return offsetof(BoardAudit, counts) + (board->room.buckets + board->lows) * sizeof(uint32);
}

/* Starts an audit.  The board must not change until its end. */
void
board_audit_begin(BoardAudit *audit, const Board *board)
{
	memset(audit, 0, board_audit_size(board));
	audit->board = board;
	board_list_start(&audit->list, board, 0);
}

/* Counts a dense board's ranks along its list, and now and then compares the tree's count. */
static void
count_rank(BoardAudit *audit, const BoardEntry *entry)
{
	const Board *board = audit->board;
	int64 entries = audit->seen + 1;

	if (entries == 1 || !board_same_rank(&board->spec, &audit->last_listed, entry))
		audit->ranks++;
	audit->last_listed = *entry;
	if ((entries % RANK_CHECK_STEP == 0 || entries == board->listed) &&
		tree_ranks(board_tree(board), (uint32) entries) != audit->ranks)
		audit->problem = "a dense rank is wrong";
}

/* Checks the next key against the list, or counts it where the board should have. */
static void
count_key(BoardAudit *audit, BoardKey key)
{
	const Board *board = audit->board;

	if (audit->seen < board->listed)
	{
		const BoardEntry *entry = board_list_next(&audit->list);

		if (entry->key != key)
			audit->problem = "the top list has a wrong score";
		else if (board->spec.dense)
			count_rank(audit, entry);
	}
	else if (key > board->cut_key)
		audit->problem = "the top list lacks an entry";
	else if (key == board->cut_key)
		audit->cut_ties++;
	else
	{
		while (board_floors(board)[audit->bucket] > key)
			audit->bucket++;
		audit->counts[audit->bucket]++;
		if (audit->bucket == board->low_bucket)
			audit->counts[board->buckets + (board->low_ceiling - key)]++;
	}
}

/* Takes the next keys, best first: counts them, and measures the error of their estimates. */
void
board_audit_keys(BoardAudit *audit, const BoardKey *keys, Size count)
{
	for (Size i = 0; i < count; i++)
	{
		if (audit->seen == 0 || keys[i] != audit->last_key)
		{
			int64 miss = board_better(audit->board, keys[i]).estimate - audit->seen;

			Assert(audit->seen == 0 || keys[i] < audit->last_key);
			audit->last_key = keys[i];
			audit->last_error = fabs((double) miss) / (double) (audit->seen + 1);
			audit->error_max = Max(audit->error_max, audit->last_error);
		}
		audit->error_sum += audit->last_error;
		count_key(audit, keys[i]);
		audit->seen++;
	}
}

/* Do the counters hold these counts, and their totals the right sums? */
static bool
counters_match(Counters counters, const uint32 *counts, uint32 length)
{
	for (uint32 block = 0; block < counters_blocks(length); block++)
		if (counters.totals[block] != counters_block_sum(counters, block, length))
			return false;
	return memcmp(counters.counts, counts, length * sizeof(uint32)) == 0;
}

/* Gives the errors, and returns what is wrong with the board, or NULL. */
const char *
board_audit_end(BoardAudit *audit, double *error_sum, double *error_max)
{
	const Board *board = audit->board;

	*error_sum = audit->error_sum;
	*error_max = audit->error_max;
	if (audit->seen != board->entries)
		return "the number of entries is wrong";
	if (audit->problem != NULL)
		return audit->problem;
	if (audit->cut_ties != board->cut_ties)
		return "the count of ties at the end of the top list is wrong";
	if (!counters_match(board_lows(board), audit->counts + board->buckets, board->lows))
		return "the count of a low score is wrong";
	if (!counters_match(board_counts(board), audit->counts, board->buckets))
		return "the count of a bucket is wrong";
	return NULL;
}
