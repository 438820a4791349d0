/*-------------------------------------------------------------------------
 *
 * remote.h
 *	  Other servers' boards, decoded and cached.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REMOTE_H
#define APPROX_RANK_REMOTE_H

#include "read/local_board.h"
#include "statement/resolve.h"

/* Puts a reference in each of resolved->nsources places, which must hold NULL. */
extern void remote_boards(const ResolvedMetric *resolved, Label label, LocalBoard **copies);

#endif
