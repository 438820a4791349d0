/*-------------------------------------------------------------------------
 *
 * sorted_board.h
 *	  One board's collected entries, to be read in order.
 *
 * The groups in memory and the runs on disk both give their boards this form,
 * so a fit, an audit and a spill need not know where the entries are.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SORTED_BOARD_H
#define APPROX_RANK_SORTED_BOARD_H

#include "image/image.h"

/* What is passed to a consumer is valid only during the call. */
typedef void (*EntryConsumer)(void *state, const BoardEntry *entry);
typedef void (*KeyConsumer)(void *state, const BoardKey *keys, Size count);

/* How many keys are gathered for one call of a KeyConsumer */
#define KEYS_PER_CALL 512

typedef struct SortedBoard
{
	Label label;
	int64 entries;
	uint64 digest;
	int64 listed;  /* as many entries as the top list has room for */
	Size id_bytes; /* of the listed entries */

	/*
	 * Pass on the listed entries, or the keys of all entries, best first.
	 * Both take "source" first, and may be called any number of times.
	 */
	void (*send_entries)(void *source, EntryConsumer consume, void *state);
	void (*send_keys)(void *source, KeyConsumer consume, void *state);
	void *source;
} SortedBoard;

#endif
