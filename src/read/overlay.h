/*-------------------------------------------------------------------------
 *
 * overlay.h
 *	  A board with this transaction's own changes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_OVERLAY_H
#define APPROX_RANK_OVERLAY_H

#include "read/local_board.h"
#include "write/pending.h"

extern BoardCopy *overlay_board(BoardCopy *base, Pending *pending, Label label, CommandId from,
								CommandId before);

#endif
