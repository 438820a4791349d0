/*-------------------------------------------------------------------------
 *
 * all_boards.h
 *	  All of a metric's boards at once, for an image or a view.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ALL_BOARDS_H
#define APPROX_RANK_ALL_BOARDS_H

#include "metric/metric.h"
#include "read/local_board.h"

typedef struct LabelledBoard
{
	Label label;
	Board *board;
} LabelledBoard;

/* The label and the board last only for the call. */
typedef void (*BoardVisitor)(Label label, const Board *board, Size bytes, void *state);

extern void all_boards_from_table(Metric *metric, CommandId command, bool for_image,
								  BoardVisitor visit, void *state);
extern bool all_boards_have_own_changes(const Metric *metric);
extern void all_boards_in_memory(Metric *metric, CommandId command, BoardVisitor visit,
								 void *state);
extern List *all_boards_for_image(Metric *metric, CommandId command);

#endif
