/*-------------------------------------------------------------------------
 *
 * read.h
 *	  Getting a board as of a snapshot.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_READ_H
#define APPROX_RANK_READ_H

#include "read/private.h"

typedef struct BoardRequest
{
	Metric *metric;
	Label label;
	Viewpoint *viewpoint;
	bool allows_stale;		 /* if approx_rank.stale_reads does */
	TimestampTz stale_since; /* out: zero, unless that gave an old board */
} BoardRequest;

extern ReadResult read_board(BoardRequest *request, LocalBoard **held);

#endif
