/*-------------------------------------------------------------------------
 *
 * read.h
 *	  Getting a board that is right for a statement.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_READ_H
#define APPROX_RANK_READ_H

#include "read/private.h"

/*
 * Returns a reference, building the board first if need be.  *moment starts at
 * zero; passing it again gives the metric's other boards as of the same commit.
 */
extern LocalBoard *read_board(Metric *metric, Label label, Reader reader, uint64 *moment);

#endif
