/*-------------------------------------------------------------------------
 *
 * ranking.c
 *	  One board of every source together, as a statement reads it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lmgr.h"

#include "sources/remote.h"
#include "statement/ranking.h"
#include "util/snapshot.h"

/* After so many new snapshots that the history did not reach, a board is built from the table. */
#define MAX_MOVES 3

uint64 ranking_epoch = 1;

Ranking *
ranking_create(StatementMetric *metric, Label label, int nboards, MemoryContext context)
{
	Size size = offsetof(Ranking, boards) + nboards * sizeof(LocalBoard *);
	Ranking *ranking = MemoryContextAlloc(context, size + label.length);

	memset(ranking, 0, size);
	if (label.length > 0)
		memcpy((char *) ranking + size, label.bytes, label.length);
	ranking->metric = metric;
	ranking->shape = &metric->resolved.shape;
	ranking->label = (Label){(char *) ranking + size, label.length};
	ranking->as_of = GetCurrentStatementStartTimestamp();
	ranking->viewpoint = metric->viewpoint;
	return ranking;
}

/* Get the other servers' boards. */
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

/* Would a ranking have the same entries at a later viewpoint? */
static bool
is_same_at(Ranking *ranking, Viewpoint *later)
{
	BoardRequest request = {
		.metric = ranking->metric->resolved.metric, .label = ranking->label, .viewpoint = later};
	bool same;

	if (ranking->ready_for == READ_NOTHING)
		return true;

	/* Ranks from an image or a stale board go by no viewpoint.  Places beside them do. */
	if (ranking->own == NULL)
		return ranking->ready_for < READ_PLACES;
	same = read_board(&request, &ranking->loading) == READ_DONE &&
		   board_digest(ranking->loading->board) == board_digest(ranking->own->board);
	local_board_replace(&ranking->loading, NULL);
	return same;
}

static void
refuse_second_state(const StatementMetric *metric, ReadResult why)
{
	bool ours = why == READ_BEFORE_OWN_DDL;

	ereport(
		ERROR, errcode(ours ? ERRCODE_OBJECT_IN_USE : ERRCODE_T_R_SERIALIZATION_FAILURE),
		errmsg("could not read metric \"%s\" at one state", metric->resolved.name),
		errdetail(
			"DDL on its table has put the statement's state out of reach, and a board that the statement has read has changed since."),
		ours ? errhint("Finish reading the metric before this transaction changes its table.")
			 : errhint("Run the statement again."));
}

/*
 * Give a ranking's metric a later viewpoint, as the present one cannot be read.
 *
 * What the statement has answered must hold there too.  So each board that it has
 * answered from must be unchanged, and is then kept.  Otherwise the call fails, and
 * the statement stays where it is.
 */
static void
move_on(Ranking *ranking, ReadResult why)
{
	StatementMetric *metric = ranking->metric;
	const Viewpoint *old = metric->viewpoint;
	MemoryContext caller = MemoryContextSwitchTo(metric->context);
	Viewpoint *later = palloc(sizeof(Viewpoint));

	*later = viewpoint_at(snapshot_take(), old->may_move && list_length(metric->later) < MAX_MOVES);
	if (why != READ_BEFORE_OWN_DDL)
		later->snapshot->curcid = old->snapshot->curcid;
	metric->later = lappend(metric->later, later);
	MemoryContextSwitchTo(caller);

	ranking_epoch++;
	if (!ranking->answered)
		ranking_release(ranking);
	for (Ranking *read = metric->rankings; read != NULL; read = read->next)
		if (!is_same_at(read, later))
			refuse_second_state(metric, why);
	for (Ranking *read = metric->rankings; read != NULL; read = read->next)
		read->viewpoint = later;
	metric->viewpoint = later;
}

/* Get the boards that a ranking lacks for a purpose. */
static ReadResult
load_boards(Ranking *ranking, ReadPurpose purpose)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;
	BoardRequest request = {.metric = resolved->metric,
							.label = ranking->label,
							.viewpoint = ranking->viewpoint,
							.allows_stale = purpose != READ_PLACES};
	bool has_own = resolved->metric != NULL && !resolved->standby;
	ReadResult result = READ_DONE;

	if (has_own && ranking->own == NULL &&
		(ranking->ready_for == READ_NOTHING || purpose == READ_PLACES))
	{
		result = read_board(&request, &ranking->loading);
		if (result != READ_DONE)
			return result;
		if (request.stale_since == 0)
			ranking->own = local_board_retain(ranking->loading);
	}
	if (ranking->ready_for == READ_NOTHING)
	{
		if (resolved->nsources > 0)
			load_sources(ranking);
		if (has_own)
			ranking->boards[ranking->nboards++] = local_board_retain(ranking->loading);
		if (request.stale_since != 0)
			ranking->as_of = Min(ranking->as_of, request.stale_since);
		for (int i = 0; i < ranking->nboards; i++)
			ranking->entries += board_entries(ranking->boards[i]->board);
		ranking->ready_for = READ_RANKS;
	}
	local_board_replace(&ranking->loading, NULL);
	return result;
}

/*
 * Lock what a purpose may come to need, before it has given any answer.  For
 * places that is all of the board's tables, so that no rewrite comes between two
 * of them.  For a look-up it is enough that the definition cannot change.
 */
static ReadResult
lock_early(Ranking *ranking, ReadPurpose purpose)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;
	TableSet *tables;

	if (purpose == READ_RANKS || has_other_sources(ranking) ||
		(ranking->own != NULL && lists_all(ranking->own->board)))
		return READ_DONE;
	if (purpose == READ_PLACES)
		return viewpoint_lock_tables(ranking->viewpoint, resolved->metric, &ranking->label, NULL,
									 &tables);
	LockRelationOid(resolved->metric->definition.relid, AccessShareLock);
	return metric_is_redefined(resolved->metric) ? READ_REDEFINED : READ_DONE;
}

/*
 * Make a ranking ready for a purpose.  Return false if its metric was redefined
 * before the statement had read any of it, so that the call can start again.
 */
bool
ranking_load(Ranking *ranking, ReadPurpose purpose)
{
	StatementMetric *metric = ranking->metric;
	ReadResult result;

	/* The table's own rows are not the metric's. */
	if (unlikely(metric->resolved.metric != NULL && metric->resolved.metric->elsewhere))
		problem_raise(metric->resolved.metric->problem);

	/* An earlier try may have ended in an error that was caught. */
	if (ranking->ready_for == READ_NOTHING)
		ranking_release(ranking);
	while ((result = load_boards(ranking, purpose)) != READ_DONE ||
		   (result = lock_early(ranking, purpose)) != READ_DONE)
	{
		if (result != READ_REDEFINED)
			move_on(ranking, result);
		else if (metric->answered)
			problem_raise(metric_redefined_problem(metric->resolved.metric));
		else
			return false;
	}
	ranking->ready_for = purpose;
	ranking->viewpoint->may_move = false;
	metric->answered = true;
	return true;
}

/*
 * Lock a ranking's tables, for rows with one id if that is given.  As for any
 * query, the locks stay to the end of the transaction.
 *
 * DDL may have come between the ranking's viewpoint and this lock.  A board that
 * lists all of its entries then does without its tables, and gets NULL.  For any
 * other, the metric moves on.
 */
TableSet *
ranking_lock_tables(Ranking *ranking, const BoardId *id)
{
	Metric *metric = ranking->metric->resolved.metric;
	ReadPurpose purpose = ranking->ready_for;
	TableSet *tables;
	ReadResult result;

	while ((result = viewpoint_lock_tables(ranking->viewpoint, metric, &ranking->label, id,
										   &tables)) != READ_DONE)
	{
		if (ranking->own != NULL && lists_all(ranking->own->board))
			return NULL;
		problem_raise(tables->problem);
		move_on(ranking, result);
		(void) ranking_load(ranking, purpose);
	}
	return tables;
}

/* Let go of a ranking's boards, which leaves it as new. */
void
ranking_release(Ranking *ranking)
{
	for (; ranking->nboards > 0; ranking->nboards--)
		local_board_replace(&ranking->boards[ranking->nboards - 1], NULL);
	local_board_replace(&ranking->own, NULL);
	local_board_replace(&ranking->loading, NULL);
	ranking->ready_for = READ_NOTHING;
	ranking->entries = 0;
}

/* Return the rank of a score that is worse than every entry's. */
int64
ranking_rank_after_all(const Ranking *ranking)
{
	BoardEntry last;

	if (!ranking->shape->spec.dense || ranking->entries == 0)
		return ranking->entries + 1;
	last = board_listed_entry(ranking->boards[0]->board, ranking->entries - 1);
	return ranking_rank_of(ranking, &last) + 1;
}

/* Return how many entries have a better score. */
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
