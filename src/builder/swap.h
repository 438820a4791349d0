/*-------------------------------------------------------------------------
 *
 * swap.h
 *	  Fitting a scanned board in shared memory, and swapping it in.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SWAP_H
#define APPROX_RANK_SWAP_H

#include "builder/replay.h"

typedef enum SwapResult
{
	SWAP_DONE,
	SWAP_OVERTAKEN, /* the board was invalidated after the snapshot */
	SWAP_NO_ROOM,	/* it would fit, if memory were free */
	SWAP_TOO_LARGE	/* it cannot fit; see Swap.needed */
} SwapResult;

typedef struct Swap
{
	Replay replay;
	BoardSpec spec;
	Size needed; /* after SWAP_TOO_LARGE; zero if the board passes a fixed limit */

	/* Blocks that are this backend's to free, even after an error */
	SharedBlock block;
	SharedBlock spare;
} Swap;

extern SwapResult swap_board(Swap *swap, Label label, Collector *collector,
							 const CollectedBoard *board, bool may_evict);
extern SwapResult swap_top(Swap *swap, Label label, Collector *collector, BoardKey cutoff);
extern void swap_free_blocks(Swap *swap);

#endif
