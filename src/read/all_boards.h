/*-------------------------------------------------------------------------
 *
 * all_boards.h
 *	  Copies of all of a metric's boards, at one moment.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ALL_BOARDS_H
#define APPROX_RANK_ALL_BOARDS_H

#include "utils/snapshot.h"

#include "read/private.h"

typedef struct LabelledBoard
{
	Label label;
	Board *board;
} LabelledBoard;

/* In the current memory context */
extern LabelledBoard *all_boards_copy_node(BoardNode *node);
extern List *all_boards_for_reader(Metric *metric, Reader reader);
extern List *all_boards_build(Metric **metric, Reader reader, Snapshot *snapshot);
extern List *all_boards_take(Metric **metric, bool for_verify, Snapshot *snapshot);

#endif
