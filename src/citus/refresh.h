/*-------------------------------------------------------------------------
 *
 * refresh.h
 *	  One round of asking the shards for the images that have changed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_REFRESH_H
#define APPROX_RANK_CITUS_REFRESH_H

#include "citus/sets.h"

extern void refresh_sets(List *orders);

#endif
