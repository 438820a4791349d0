/*-------------------------------------------------------------------------
 *
 * collector.h
 *	  What a scan collects, and the boards that are made from it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_COLLECTOR_H
#define APPROX_RANK_COLLECTOR_H

#include "builder/runs.h"
#include "metric/definition.h"
#include "shared/directory.h"

/* One board's entries: the best whole, the rest as bare keys */
typedef struct CollectedBoard
{
	Label label;
	int64 entries;
	uint64 digest;
	BoardEntry *best; /* in list order after collector_finish() */
	int nbest;
	int best_capacity;
	bool trimmed; /* best[list capacity - 1] is then the entry to beat */
	KeySet rest;
} CollectedBoard;

typedef struct Collector
{
	BoardSpec spec;
	List *boards;
	int64 entries;
	DirectoryResult result; /* once not OK, the rest is not to be used */

	/* private to collector.c */
	MemoryContext context;
	struct Map *by_label;
	CollectedBoard *last;
	int list_capacity;
	Size best_bytes;
	Size key_bytes;
	BufFile *spill;
	BoardFit *fit;
} Collector;

extern Collector *collector_create(const BoardSpec *spec);
extern void collector_add(Collector *collector, const Row *row);
extern void collector_finish(Collector *collector);
extern void collector_free(Collector *collector);

/* Each board can be drained, or fitted, once. */
extern void collector_drain(Collector *collector, CollectedBoard *board, KeyConsumer consume,
							void *state);
extern Size collector_fitted_size(const Collector *collector, const CollectedBoard *board);
extern void collector_fit(Collector *collector, CollectedBoard *board, Board *fitted);

#endif
