/*-------------------------------------------------------------------------
 *
 * reads.h
 *	  The reads of a board, whether it is on this server or in shards.
 *
 * The SQL functions read through these.  A ranking that "asks" has no boards: each of
 * its answers comes from the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_READS_H
#define APPROX_RANK_CITUS_READS_H

#include "citus/by_id.h"
#include "citus/by_place.h"

/* Where a score stands on a board that has every entry listed */
typedef struct Standing
{
	int64 better; /* how many entries have a better score */
	int64 rank;
} Standing;

extern Ranking *shards_ranking(StatementMetric *metric, Label label, ReadPurpose purpose);
extern int64 shards_standings(const Ranking *ranking, const SearchKey *keys, int count,
							  Standing *standings);
extern const Ranking *shards_estimates(const Ranking *ranking);

/* As pages_at().  The shards' images have the first top_size entries. */
static inline Window
reads_page(Ranking *ranking, int64 before, int count, bool counted)
{
	if (unlikely(ranking->remote) &&
		(ranking->asks || before > ranking->shape->spec.top_size - count))
		return shards_page(ranking, before, count);
	return pages_at(ranking, before, count, counted);
}

/* As pages_around() */
static inline bool
reads_around(Ranking *ranking, BoardId id, Span span, Window *window)
{
	if (unlikely(ranking->asks))
		return shards_around(ranking, id, span, window);
	return pages_around(ranking, id, span, window);
}

/* Get the rank of an id's best entry, or return false if it has none. */
static inline bool
reads_rank_of(Ranking *ranking, BoardId id, int64 *rank)
{
	BoardEntry entry;

	if (unlikely(ranking->asks))
		return shards_rank_of(ranking, id, rank);
	if (!pages_find_entry(ranking, id, &entry))
		return false;
	*rank = ranking_rank_of(ranking, &entry);
	return true;
}

/* Get the key in a place, counted from 1, or return false if the board ends before it. */
static inline bool
reads_key_at(const Ranking *ranking, int64 place, BoardKey *key)
{
	if (unlikely(ranking->asks))
	{
		Window window = shards_page(ranking, place - 1, 1);

		*key = window.count > 0 ? window.entries[0].key : 0;
		return window.count > 0;
	}
	*key = place <= ranking->entries ? ranking_key_at(ranking, place) : 0;
	return place <= ranking->entries;
}

#endif
