/*-------------------------------------------------------------------------
 *
 * merge.h
 *	  Merging sorted runs into whole boards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_MERGE_H
#define APPROX_RANK_MERGE_H

#include "builder/runs.h"

typedef struct Merge Merge;

extern RunFile *merge_reduce_runs(const BoardSpec *spec, RunFile *file, Size memory,
								  MemoryContext context);
extern Merge *merge_begin(const BoardSpec *spec, RunFile *file, int first_run, int runs,
						  MemoryContext parent);
extern bool merge_next(Merge *merge, SortedBoard *board);
extern void merge_end(Merge *merge);

#endif
