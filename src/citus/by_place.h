/*-------------------------------------------------------------------------
 *
 * by_place.h
 *	  A page at any place, from the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_BY_PLACE_H
#define APPROX_RANK_CITUS_BY_PLACE_H

#include "statement/pages.h"

extern Window shards_page(const Ranking *ranking, int64 before, int count);

#endif
