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

extern bool overlay_has_changes(Pending *pending, Label label);
extern bool overlay_board(LocalBoard **held, Pending *pending, Label label, CommandId from,
						  CommandId before);

#endif
