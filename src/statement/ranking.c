/*-------------------------------------------------------------------------
 *
 * ranking.c
 *	  One board of every source together, as a statement reads it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "sources/remote.h"
#include "statement/ranking.h"

Ranking *
ranking_create(StatementMetric *metric, Label label, MemoryContext context)
{
	Size size = offsetof(Ranking, boards) + (metric->resolved.nsources + 1) * sizeof(LocalBoard *);
	Ranking *ranking = MemoryContextAlloc(context, size + label.length);

	memset(ranking, 0, size);
	if (label.length > 0)
		memcpy((char *) ranking + size, label.bytes, label.length);
	ranking->metric = metric;
	ranking->shape = &metric->resolved.shape;
	ranking->label = (Label){(char *) ranking + size, label.length};
	ranking->as_of = GetCurrentStatementStartTimestamp();
	return ranking;
}

static void
load_sources(Ranking *ranking)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;

	ranking->nboards = resolved->nsources;
	remote_boards(resolved->name, &resolved->shape, resolved->sources, resolved->nsources,
				  label_to_image(&resolved->label_type, ranking->label), ranking->boards);

	/* An image holds until the source last found nothing left to publish. */
	for (int i = 0; i < resolved->nsources; i++)
		ranking->as_of = Min(ranking->as_of, Max(resolved->sources[i].as_of,
												 ranking->boards[i]->origin.image.as_of));
}

void
ranking_load(Ranking *ranking, ReadPurpose purpose)
{
	StatementMetric *metric = ranking->metric;
	const ResolvedMetric *resolved = &metric->resolved;

	Assert(!ranking->loaded && ranking->nboards == 0);
	if (resolved->nsources > 0)
		load_sources(ranking);
	if (resolved->metric != NULL && !resolved->standby)
	{
		Reader reader = {metric->reader.statement, metric->reader.command, purpose != READ_PLACES};

		/* An exact board always gets a snapshot, so that later calls by id see the same state. */
		read_board(resolved->metric, ranking->label, reader, &metric->moment,
				   purpose != READ_RANKS || resolved->shape.spec.exact, &ranking->own);
		ranking->boards[ranking->nboards++] = local_board_retain(ranking->own.local);
		if (ranking->own.stale_since != 0)
			ranking->as_of = Min(ranking->as_of, ranking->own.stale_since);
	}
	for (int i = 0; i < ranking->nboards; i++)
		ranking->entries += board_entries(ranking->boards[i]->board);
	ranking->loaded = true;
}

void
ranking_release(Ranking *ranking)
{
	for (; ranking->nboards > 0; ranking->nboards--)
	{
		LocalBoard **board = &ranking->boards[ranking->nboards - 1];

		if (*board != NULL)
			local_board_release(*board);
		*board = NULL;
	}
	read_release(&ranking->own);
	read_release(&ranking->matched);
}

BoardBounds
ranking_bounds(const Ranking *ranking, SearchKey search)
{
	BoardBounds sum = {0};

	if (search.below_all)
		return (BoardBounds){ranking->entries, ranking->entries, ranking->entries};
	for (int i = 0; i < ranking->nboards; i++)
	{
		BoardBounds bounds = board_better(ranking->boards[i]->board, search.key);

		sum.estimate += bounds.estimate;
		sum.least += bounds.least;
		sum.most += bounds.most;
	}
	return sum;
}

/* Return the greatest key that at least "place" entries reach: surely, or by estimate. */
static BoardKey
greatest_key_reached(const Ranking *ranking, int64 place, bool surely)
{
	BoardKey key = 0;

	if (ranking->nboards == 1 && place <= board_listed(ranking->boards[0]->board))
		return board_listed_entry(ranking->boards[0]->board, place - 1).key;
	for (BoardKey bit = BOARD_KEY_SIGN; bit != 0; bit >>= 1)
	{
		BoardBounds reached = ranking_bounds(ranking, (SearchKey){(key | bit) - 1, false});

		if ((surely ? reached.least : reached.estimate) >= place)
			key |= bit;
	}
	return key;
}

/* Return the key in a place, counted from 1.  It inverts the estimate, so it agrees with ranks. */
BoardKey
ranking_key_at(const Ranking *ranking, int64 place)
{
	Assert(place >= 1 && place <= ranking->entries);
	return greatest_key_reached(ranking, place, false);
}

/* Return a key that no entry is worse than. */
BoardKey
ranking_floor(const Ranking *ranking)
{
	return greatest_key_reached(ranking, ranking->entries, true);
}

/* Return the board with the best entry not yet taken; -1 if none, or if that is unknown. */
static int
next_board(const Ranking *ranking, const int64 *taken, BoardEntry *best)
{
	int choice = -1;

	for (int i = 0; i < ranking->nboards; i++)
	{
		const Board *board = ranking->boards[i]->board;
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

/*
 * Return the first entries of all sources in list order: up to "limit", and as
 * far as their lists allow, which is at least top_size.
 */
BoardEntry *
ranking_merged_list(const Ranking *ranking, int64 limit, int64 *count)
{
	int64 *taken = palloc0(ranking->nboards * sizeof(int64));
	BoardSpec spec = ranking->shape->spec;
	BoardEntry *entries;
	int board;

	spec.exact = false;
	limit = Min(Min(limit, ranking->entries), board_list_capacity(&spec));
	entries = palloc(limit * sizeof(BoardEntry));
	for (*count = 0; *count < limit && (board = next_board(ranking, taken, &entries[*count])) >= 0;
		 (*count)++)
		taken[board]++;
	pfree(taken);
	return entries;
}
