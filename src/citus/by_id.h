/*-------------------------------------------------------------------------
 *
 * by_id.h
 *	  An id's entry, rank, place and neighbours, from the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_BY_ID_H
#define APPROX_RANK_CITUS_BY_ID_H

#include "statement/pages.h"

extern bool shards_rank_of(const Ranking *ranking, BoardId id, int64 *rank);
extern bool shards_around(const Ranking *ranking, BoardId id, Span span, Window *window);

#endif
