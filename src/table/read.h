/*-------------------------------------------------------------------------
 *
 * read.h
 *	  Getting a board that is right for a statement.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_READ_H
#define APPROX_RANK_READ_H

#include "table/private.h"

/* Returns a reference, building the board first if need be. */
extern BoardCopy *read_board(Metric *metric, Label label, Reader reader);

#endif
