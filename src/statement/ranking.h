/*-------------------------------------------------------------------------
 *
 * ranking.h
 *	  One board of every source together, as a statement reads it.
 *
 * The entries that beat a score are the sum of each part's, and so are their
 * bounds.  A lone server's ranking has one part.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RANKING_H
#define APPROX_RANK_RANKING_H

#include "read/local_board.h"
#include "statement/resolve.h"

typedef struct Ranking
{
	const Shape *shape;
	int64 entries;
	TimestampTz as_of;
	int nparts;
	LocalBoard *parts[FLEXIBLE_ARRAY_MEMBER];
} Ranking;

/* A new ranking is empty.  If loading fails, it must still be released. */
extern Ranking *ranking_create(const ResolvedMetric *resolved, MemoryContext context);
extern void ranking_load(Ranking *ranking, ResolvedMetric *resolved, Label label, Reader reader);
extern void ranking_release(Ranking *ranking);

extern BoardBounds ranking_bounds(const Ranking *ranking, SearchKey search);
extern BoardKey ranking_key_at(const Ranking *ranking, int64 place);
extern BoardKey ranking_floor(const Ranking *ranking);
extern BoardEntry *ranking_list(const Ranking *ranking, int limit, int *count);

/* The estimated number of entries above a key */
static inline int64
ranking_better(const Ranking *ranking, BoardKey key)
{
	int64 better = 0;

	for (int i = 0; i < ranking->nparts; i++)
		better += local_board_better(ranking->parts[i], key);
	return better;
}

static inline int64
ranking_rank(const Ranking *ranking, SearchKey search)
{
	return 1 + (search.below_all ? ranking->entries : ranking_better(ranking, search.key));
}

#endif
