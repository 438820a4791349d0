/*-------------------------------------------------------------------------
 *
 * cache.h
 *	  The board copies that a backend keeps between statements.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CACHE_H
#define APPROX_RANK_CACHE_H

#include "read/local_board.h"

typedef enum CacheKind
{
	CACHE_SHARED,  /* as committed */
	CACHE_OVERLAY, /* with this transaction's changes */
	CACHE_SHARD,   /* the image of one shard of a table */
	CACHE_IMAGE	   /* another server's */
} CacheKind;

/* How many bytes of boards a backend keeps.  Set it only at server start. */
extern Size cache_limit;

/* Rises whenever a board of the kind CACHE_SHARD leaves the cache. */
extern uint64 cache_shard_epoch;

/* Neither gives the caller a reference: the board lasts until the next store. */
extern LocalBoard *cache_find(CacheKind kind, uint64 owner, Label label);
extern LocalBoard *cache_store(CacheKind kind, uint64 owner, Label label, LocalBoard *local);
extern void cache_remove(CacheKind kind, uint64 owner, Label label);

/* After statements and private builds have let go of theirs */
extern void cache_end_transaction(void);

#endif
