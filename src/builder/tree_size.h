/*-------------------------------------------------------------------------
 *
 * tree_size.h
 *	  How much shared memory a board's tree will take, before any is allocated.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TREE_SIZE_H
#define APPROX_RANK_TREE_SIZE_H

#include "builder/sorted_board.h"

/* Both return zero for a board whose list is an array. */
extern Size tree_size_at_most(const BoardSpec *spec, const SortedBoard *board);
extern Size tree_size_measure(const BoardSpec *spec, const SortedBoard *board);

#endif
