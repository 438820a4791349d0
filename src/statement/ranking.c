/*-------------------------------------------------------------------------
 *
 * ranking.c
 *	  One board of every source together, as a statement reads it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "read/read.h"
#include "sources/remote.h"
#include "statement/ranking.h"

Ranking *
ranking_create(const ResolvedMetric *resolved, MemoryContext context)
{
	Ranking *ranking = MemoryContextAllocZero(
		context, offsetof(Ranking, parts) + (resolved->nsources + 1) * sizeof(LocalBoard *));

	ranking->shape = &resolved->shape;
	ranking->as_of = GetCurrentStatementStartTimestamp();
	return ranking;
}

void
ranking_load(Ranking *ranking, ResolvedMetric *resolved, Label label, Reader reader)
{
	ranking->nparts = resolved->nsources;
	if (resolved->nsources > 0)
		remote_boards(resolved, label, ranking->parts);

	/* An image holds until the source last found nothing left to publish. */
	for (int i = 0; i < resolved->nsources; i++)
		ranking->as_of = Min(
			ranking->as_of, Max(resolved->sources[i].as_of, ranking->parts[i]->origin.image.as_of));
	if (resolved->metric != NULL && !resolved->standby)
	{
		LocalBoard *local = read_board(resolved->metric, label, reader, &resolved->moment);

		ranking->parts[ranking->nparts++] = local;
	}
	for (int i = 0; i < ranking->nparts; i++)
		ranking->entries += board_entries(ranking->parts[i]->board);
}

void
ranking_release(Ranking *ranking)
{
	for (int i = 0; i < ranking->nparts; i++)
		if (ranking->parts[i] != NULL)
			local_board_release(ranking->parts[i]);
	memset((void *) ranking->parts, 0, ranking->nparts * sizeof(LocalBoard *));
	ranking->nparts = 0;
}

BoardBounds
ranking_bounds(const Ranking *ranking, SearchKey search)
{
	BoardBounds sum = {0};

	if (search.below_all)
		return (BoardBounds){ranking->entries, ranking->entries, ranking->entries};
	for (int i = 0; i < ranking->nparts; i++)
	{
		BoardBounds part = board_better(ranking->parts[i]->board, search.key);

		sum.estimate += part.estimate;
		sum.least += part.least;
		sum.most += part.most;
	}
	return sum;
}

/* The greatest key that at least "place" entries reach: surely, or by estimate */
static BoardKey
greatest_key_reached(const Ranking *ranking, int64 place, bool surely)
{
	BoardKey key = 0;

	for (BoardKey bit = BOARD_KEY_SIGN; bit != 0; bit >>= 1)
	{
		BoardBounds reached = ranking_bounds(ranking, (SearchKey){(key | bit) - 1, false});

		if ((surely ? reached.least : reached.estimate) >= place)
			key |= bit;
	}
	return key;
}

/* The inverse of the estimate, so it agrees with ranks.  Places run from 1. */
BoardKey
ranking_key_at(const Ranking *ranking, int64 place)
{
	return greatest_key_reached(ranking, place, false);
}

/* No entry is worse than this. */
BoardKey
ranking_floor(const Ranking *ranking)
{
	return greatest_key_reached(ranking, ranking->entries, true);
}

/* The part with the best entry not yet taken; -1 if none, or if that is unknown */
static int
next_part(const Ranking *ranking, const int *taken, BoardEntry *best)
{
	int choice = -1;

	for (int i = 0; i < ranking->nparts; i++)
	{
		const Board *board = ranking->parts[i]->board;
		BoardEntry entry;

		if (taken[i] == board_listed(board))
		{
			if (taken[i] < board_entries(board))
				return -1;
			continue;
		}
		entry = board_listed_entry(board, taken[i]);
		if (choice < 0 || board_entry_compare(&entry, best) < 0)
		{
			choice = i;
			*best = entry;
		}
	}
	return choice;
}

/* The first entries in list order: up to "limit", and no fewer than top_size. */
BoardEntry *
ranking_list(const Ranking *ranking, int limit, int *count)
{
	int *taken = palloc0(ranking->nparts * sizeof(int));
	BoardEntry *entries;
	int part;

	limit = (int) Min(limit, ranking->entries);
	entries = palloc(limit * sizeof(BoardEntry));
	for (*count = 0; *count < limit && (part = next_part(ranking, taken, &entries[*count])) >= 0;
		 (*count)++)
		taken[part]++;
	pfree(taken);
	return entries;
}
