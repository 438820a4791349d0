/*-------------------------------------------------------------------------
 *
 * entry.h
 *	  One row of a ranking: its key, its tie-break and its id.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ENTRY_H
#define APPROX_RANK_ENTRY_H

#include "entry/key.h"

/* An id is a number or a byte string; the unused fields are zero. */
typedef struct BoardId
{
	int64 number;
	const char *bytes;
	uint32 length;
} BoardId;

/* Orders equal keys: the smaller value first, and NULL last.  Zeroes if unused. */
typedef struct BoardTie
{
	uint64 value; /* zero if is_null */
	bool is_null;
} BoardTie;

typedef struct BoardEntry
{
	BoardKey key;
	BoardId id;
	BoardTie tie;
} BoardEntry;

/* List order: best key first, then by tie, then smallest id (bytewise, shorter first). */
extern int board_entry_compare(const BoardEntry *a, const BoardEntry *b);
extern int board_bytes_compare(const char *a, uint32 a_length, const char *b, uint32 b_length);

/*
 * Do two entries share a rank?  Their keys must be equal; with "by_tie" their ties too;
 * and so must the first "id_bytes" bytes of their ids.
 */
static inline bool
board_entry_same_rank(const BoardEntry *a, const BoardEntry *b, bool by_tie, uint32 id_bytes)
{
	if (a->key != b->key)
		return false;
	if (by_tie && (a->tie.value != b->tie.value || a->tie.is_null != b->tie.is_null))
		return false;
	return id_bytes == 0 || board_bytes_compare(a->id.bytes, Min(a->id.length, id_bytes),
												b->id.bytes, Min(b->id.length, id_bytes)) == 0;
}

/* An entry's share of board_digest(); the same on any byte order. */
extern uint64 board_entry_digest(const BoardEntry *entry);

#endif
