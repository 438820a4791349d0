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

/* Puts a reference in each of subject->nsources places, which must hold NULL. */
extern void remote_boards(const Subject *subject, Label label, BoardCopy **copies);

#endif
