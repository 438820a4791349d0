/*-------------------------------------------------------------------------
 *
 * fit.h
 *	  What the two halves of a fit share.
 *
 * fit.c boils the stream of keys down to pieces much finer than buckets, and
 * edges.c then has all of them in view when it chooses the buckets.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_FIT_H
#define APPROX_RANK_FIT_H

#include "board/layout.h"

/* A piece holds one key, or at most this part of the rank at which it starts. */
#define PIECE_DIVISOR 1024

/*
 * Any two pieces in a row add more than that part to the rank, so ranks up to
 * 2^32 take at most 2 * 1024 * (1 + ln(2^32 / 1024)) pieces, or 33,300.
 */
#define MAX_PIECES 34000

typedef struct Piece
{
	BoardKey best;
	BoardKey worst;
	uint32 better; /* entries above the piece */
	uint32 count;
} Piece;

/* The pieces run best first, and leave out the low scores. */
extern void board_place_edges(Board *board, const Piece *pieces, int count);

#endif
