/*-------------------------------------------------------------------------
 *
 * ranking.h
 *	  One board of every source together, as a statement reads it.
 *
 * The entries that beat a score are the sum over the sources, and so are their
 * bounds.  A lone server's ranking has one source: its own board.  So has that of a
 * metric whose ranks do not go by the score alone, as it has no image.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RANKING_H
#define APPROX_RANK_RANKING_H

#include "read/read.h"
#include "statement/resolve.h"

/* A statement's view of one metric */
typedef struct StatementMetric
{
	ResolvedMetric resolved;
	Viewpoint *viewpoint; /* that of all its rankings */
	Viewpoint first;
	List *later;   /* the viewpoints after that; each holds its snapshot */
	bool answered; /* a call has had a board of it */
	MemoryContext context;
	Size name_length;
	Oid allowed_user; /* the last whose rights were checked */

	/* private to statement.c */
	struct Ranking *rankings;
	int empty_rankings;
	struct Map *by_label; /* made for a second board */
	bool redefined;
	struct StatementMetric *next;
} StatementMetric;

/* What a call is going to do with a board.  Each needs more than the one before. */
typedef enum ReadPurpose
{
	READ_NOTHING,
	READ_RANKS,
	READ_BY_ID, /* it may look a row up */
	READ_PLACES /* it may count rows, and a stale board will not do */
} ReadPurpose;

typedef struct Ranking
{
	StatementMetric *metric;
	const Shape *shape;
	Label label;
	ReadPurpose ready_for;
	bool answered; /* a call before the present one has had it */
	bool remote;   /* the rows are in shards, and the boards are their images */
	bool asks;	   /* it is remote and has no boards, so nothing here can answer from it */
	int64 entries;
	TimestampTz as_of;
	Viewpoint *viewpoint;
	LocalBoard *own;	 /* the table's board as of that; NULL if images serve, or if stale */
	LocalBoard *loading; /* a board on its way there, which an error must not leave behind */
	struct Ranking *next;
	int nboards;
	LocalBoard *boards[FLEXIBLE_ARRAY_MEMBER]; /* other servers', then "own" or a stale board */
} Ranking;

/* Changes whenever a ranking that a call may have remembered is freed or emptied. */
extern uint64 ranking_epoch;

/* A new ranking is empty.  If loading fails, it must still be released. */
extern Ranking *ranking_create(StatementMetric *metric, Label label, int nboards,
							   MemoryContext context);
extern bool ranking_load(Ranking *ranking, ReadPurpose purpose);
extern TableSet *ranking_lock_tables(Ranking *ranking, const BoardId *id);
extern void ranking_release(Ranking *ranking);

/* Are other shards' entries counted, or is there no table here at all? */
static inline bool
has_other_sources(const Ranking *ranking)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;

	return ranking->remote || resolved->metric == NULL ||
		   resolved->nsources > (resolved->standby ? 1 : 0);
}

/* Can a board answer every call without its table? */
static inline bool
lists_all(const Board *board)
{
	return board_listed(board) == board_entries(board);
}

extern BoardBounds ranking_bounds(const Ranking *ranking, SearchKey search);
extern int64 ranking_rank_after_all(const Ranking *ranking);
extern BoardKey ranking_key_at(const Ranking *ranking, int64 place);
extern BoardKey ranking_floor(const Ranking *ranking);
extern BoardEntry *ranking_merged_list(const Ranking *ranking, int64 limit, int64 *count);

/* Return the estimated number of entries above a key. */
static inline int64
ranking_better(const Ranking *ranking, BoardKey key)
{
	int64 better = 0;

	for (int i = 0; i < ranking->nboards; i++)
		better += local_board_better(ranking->boards[i], key);
	return better;
}

/* Return the estimated rank of a score: its best, if further columns decide ranks. */
static inline int64
ranking_rank(const Ranking *ranking, SearchKey search)
{
	if (unlikely(search.below_all))
		return ranking_rank_after_all(ranking);
	if (unlikely(ranking->shape->spec.dense))
		return 1 + board_ahead_of_key(ranking->boards[0]->board, search.key);
	return 1 + ranking_better(ranking, search.key);
}

/* Return the estimated rank of an entry, which need not be on the board. */
static inline int64
ranking_rank_of(const Ranking *ranking, const BoardEntry *entry)
{
	if (likely(shape_ranks_by_score(ranking->shape)))
		return 1 + ranking_better(ranking, entry->key);
	Assert(ranking->nboards == 1);
	return 1 + board_ahead_of(ranking->boards[0]->board, entry);
}

#endif
