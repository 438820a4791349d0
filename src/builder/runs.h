/*-------------------------------------------------------------------------
 *
 * runs.h
 *	  Sorting one board's keys, on disk if need be.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RUNS_H
#define APPROX_RANK_RUNS_H

#include "nodes/pg_list.h"
#include "storage/buffile.h"

#include "board/board.h"

/* Zeroes are an empty set. */
typedef struct KeySet
{
	BoardKey *keys;
	Size count;
	Size capacity;
	List *runs; /* sorted runs in the spill file */
} KeySet;

typedef void (*KeyConsumer)(void *state, const BoardKey *keys, Size count);

extern void keyset_spill(KeySet *set, BufFile *file);
extern void keyset_drain(KeySet *set, BufFile *file, KeyConsumer consume, void *state);

#endif
