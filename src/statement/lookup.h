/*-------------------------------------------------------------------------
 *
 * lookup.h
 *	  Looking up many ids of one board with one scan.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOOKUP_H
#define APPROX_RANK_LOOKUP_H

#include "utils/resowner.h"

#include "statement/ranking.h"

extern bool lookup_repeated(Ranking *ranking, BoardId id, bool *found, BoardEntry *entry);

/* For nesting.c */
extern ResourceOwner lookup_enter(ResourceOwner owner);
extern void lookup_close(void);
extern void lookup_leave(ResourceOwner outer);

#endif
