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
typedef struct TallyBoard
{
	Label label;
	int64 entries;
	uint64 digest;
	BoardEntry *best; /* in list order after tally_finish() */
	int nbest;
	int best_capacity;
	bool trimmed; /* best[list capacity - 1] is then the entry to beat */
	KeySet rest;
} TallyBoard;

typedef struct Tally
{
	BoardSpec spec;
	List *boards;
	int64 entries;
	DirectoryResult result; /* once not OK, the rest is not to be used */

	/* private to tally.c */
	MemoryContext context;
	struct Map *by_label;
	TallyBoard *last;
	int list_capacity;
	Size best_bytes;
	Size key_bytes;
	BufFile *spill;
	BoardFit *fit;
} Tally;

extern Tally *tally_create(const BoardSpec *spec);
extern void tally_add(Tally *tally, const Row *row);
extern void tally_finish(Tally *tally);
extern void tally_free(Tally *tally);

/* Each board can be drained, or fitted, once. */
extern void tally_drain(Tally *tally, TallyBoard *board, KeyConsumer consume, void *state);
extern Size tally_fitted_size(const Tally *tally, const TallyBoard *board);
extern void tally_fit(Tally *tally, TallyBoard *board, Board *fitted);

#endif
