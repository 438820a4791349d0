/*-------------------------------------------------------------------------
 *
 * apply.h
 *	  Changing a metric's boards: by a commit, by a build, or by invalidation.
 *
 * Every function needs the boards lock in exclusive mode.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_APPLY_H
#define APPROX_RANK_APPLY_H

#include "shared/shared_metric.h"

extern bool apply_change(SharedMetric *shared, const Change *change, bool suspect, int *budget);
extern bool apply_sweep(SharedMetric *shared, const Change *invalidation, int *budget);
extern bool apply_built_board(SharedMetric *shared, Label label, SharedBlock *block);
extern void apply_note_unpublished(Directory *directory, BoardNode *node, bool top);
extern void apply_want(Directory *directory, BoardNode *node, BuildReason reason);
extern void apply_want_absent(SharedMetric *shared, Label label);
extern void apply_drop_board(SharedMetric *shared, BoardNode *node);
extern void apply_tidy_board(Directory *directory, BoardNode *node);

extern void invalidate_board(SharedMetric *shared, Label label, BuildReason reason);
extern void invalidate_all_boards(SharedMetric *shared, BuildReason reason);
extern void invalidate_saved_boards(SharedMetric *shared, const char *why);

#endif
