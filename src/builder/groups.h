/*-------------------------------------------------------------------------
 *
 * groups.h
 *	  Collected entries in memory, grouped by board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_GROUPS_H
#define APPROX_RANK_GROUPS_H

#include "builder/sorted_board.h"

typedef struct Groups Groups;

extern Groups *groups_create(const BoardSpec *spec, Size memory, MemoryContext parent);
extern bool groups_add(Groups *groups, Label label, const BoardEntry *entry);
extern void groups_order_by_label(Groups *groups);
extern bool groups_next(Groups *groups, SortedBoard *board);
extern void groups_free(Groups *groups);

#endif
