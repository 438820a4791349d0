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

/* Whether a board can be had without reading its table */
typedef enum Readiness
{
	BOARD_READY,
	BOARD_NOT_BUILT,   /* a worker has been asked for it */
	BOARD_UNFOLLOWED,  /* this standby does not follow the log */
	BOARD_TOO_NEW,	   /* it cannot be taken back to the snapshot */
	BOARD_CHANGED_HERE /* this transaction's changes cannot be put on top */
} Readiness;

extern ReadResult read_board(BoardRequest *request, LocalBoard **held);
extern Readiness read_board_if_ready(BoardRequest *request, LocalBoard **held);

#endif
