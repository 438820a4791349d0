/*-------------------------------------------------------------------------
 *
 * ranking.h
 *	  One board of every source together, as a statement reads it.
 *
 * The entries that beat a score are the sum over the sources, and so are their
 * bounds.  A lone server's ranking has one source: its own board.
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
	Reader reader;
	Moment moment; /* of the first board read */
	Size name_length;
	Oid allowed_user; /* the last whose rights were checked */

	/* private to statement.c */
	MemoryContext context;
	struct Ranking *rankings;
	int empty_rankings;
	struct Map *by_label; /* made for a second board */
	struct StatementMetric *next;
} StatementMetric;

/* What the first call for a board is going to do with it */
typedef enum ReadPurpose
{
	READ_RANKS,
	READ_BY_ID, /* it looks a row up, so a matching snapshot is worth taking */
	READ_PLACES /* the same, and a stale board will not do */
} ReadPurpose;

typedef struct Ranking
{
	StatementMetric *metric;
	const Shape *shape;
	Label label;
	bool loaded;
	int64 entries;
	TimestampTz as_of;
	BoardState own;		   /* the table's board, unless this is a standby or a clone */
	BoardState matched;	   /* a later state with a snapshot, if one was needed and "own" has none */
	uint64 matched_states; /* how often that has been taken */
	struct Ranking *next;
	int nboards;
	LocalBoard *boards[FLEXIBLE_ARRAY_MEMBER]; /* other servers', then "own" */
} Ranking;

/* A new ranking is empty.  If loading fails, it must still be released. */
extern Ranking *ranking_create(StatementMetric *metric, Label label, MemoryContext context);
extern void ranking_load(Ranking *ranking, ReadPurpose purpose);
extern void ranking_release(Ranking *ranking);

extern BoardBounds ranking_bounds(const Ranking *ranking, SearchKey search);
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

static inline int64
ranking_rank(const Ranking *ranking, SearchKey search)
{
	return 1 + (search.below_all ? ranking->entries : ranking_better(ranking, search.key));
}

#endif
