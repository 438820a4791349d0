/*-------------------------------------------------------------------------
 *
 * board.h
 *	  One ranking: an exact top list, exact low scores and a histogram.
 *
 * A Board is one flat block without pointers, so memcpy moves it between
 * shared and private memory.  This directory takes no locks, allocates
 * nothing and raises no errors: callers ask for a size and pass the memory,
 * which must be MAXALIGNed.
 *
 * Layout
 * ------
 * The block has a header, the buckets' edges and counts, the low counters, the
 * list and a heap for byte ids.  The list holds the best top_size entries and
 * up to 128 more.  All others are only counted, each on one counter, so counts
 * are always exact and only the position inside a bucket is estimated.  A
 * board gets its counters when its list first overflows.  layout.h has the
 * invariants.
 *
 * Limits
 * ------
 * A board holds 2^32 - 1 entries, and its listed ids 960 MiB.  With the
 * defaults and number ids it takes about 200 bytes and 16 an entry while they
 * all fit in the list, then just under 28 KiB; from two million entries on, a
 * fit gives it just under 30 KiB.
 *
 * After a fit, bounds are about 1% of the rank wide, and under 1.8% at a
 * billion entries.  A tie that is too heavy to share a bucket takes two, one
 * for itself and one for the gap behind it.  Up to ten million entries, even
 * nothing but such ties leaves bounds within max(2% of the rank, 50); past
 * that, hundreds of them can widen the bounds, at worst to twice the usual.
 *
 * Costs
 * -----
 * A change below the list is a bisection of at most 1024 edges and two
 * increments; opening and folding buckets adds amortised constant time.  A
 * change in the list also moves the entries behind it.  board_better() is a
 * bisection and two short sums.  An index answers about seven times faster and
 * pays for itself after about 200 look-ups.  A sort and a fit are linear.
 * "make -C test/unit speed" measures all of these.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BOARD_H
#define APPROX_RANK_BOARD_H

#include "board/key.h"

#define BOARD_MAX_TOP_SIZE 100000
#define BOARD_MAX_LOW_MAX 100000
#define BOARD_NO_LOW (-1)
#define BOARD_MAX_ENTRIES ((int64) PG_UINT32_MAX)
#define BOARD_MAX_ID_BYTES ((Size) 960 * 1024 * 1024) /* of all listed ids */

/* What board_fit_size() gives past those two limits; no allocation succeeds. */
#define BOARD_IMPOSSIBLE_SIZE (SIZE_MAX / 2)

typedef struct BoardSpec
{
	int32 top_size;
	int32 low_max;	 /* BOARD_NO_LOW unless scores are integers */
	bool ascending;	 /* keys are flipped */
	bool float_keys; /* keys come from board_key_from_float() */
	bool byte_ids;	 /* ids are byte strings, not numbers */
	bool tie_break;	 /* entries carry a BoardTie */
	bool exact;		 /* every entry is listed */
} BoardSpec;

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

/* How many entries are strictly better than a key. */
typedef struct BoardBounds
{
	int64 estimate;
	int64 least;
	int64 most;
} BoardBounds;

typedef enum BoardResult
{
	BOARD_OK,
	BOARD_NEEDS_ROOM, /* nothing changed; see board_grown_size() */
	BOARD_FULL,		  /* nothing changed; a fixed limit is reached */
	BOARD_MISSING	  /* nothing changed; no such entry is counted */
} BoardResult;

typedef struct Board Board;
typedef struct BoardIndex BoardIndex;
typedef struct BoardFit BoardFit;
typedef struct BoardAudit BoardAudit;

/* List order: best key first, then smallest id (bytewise, shorter first). */
extern int board_entry_compare(const BoardEntry *a, const BoardEntry *b);
extern int board_bytes_compare(const char *a, uint32 a_length, const char *b, uint32 b_length);

/* An entry's share of board_digest(); the same on any byte order. */
extern uint64 board_entry_digest(const BoardEntry *entry);

/*
 * Making and changing a board.  An added id must not point into the board.
 * Below the list, any entry of the same bucket passes for the one removed.
 */
extern Size board_empty_size(const BoardSpec *spec);
extern void board_init(Board *board, const BoardSpec *spec);
extern BoardResult board_add(Board *board, const BoardEntry *entry);
extern BoardResult board_remove(Board *board, const BoardEntry *entry);

/* After BOARD_NEEDS_ROOM: a copy of "from" in which adding "entry" fits. */
extern Size board_grown_size(const Board *from, const BoardEntry *entry);
extern void board_grow(Board *to, const Board *from, const BoardEntry *entry);

/*
 * Brings "copy" up to date, skipping the sections that did not change.  It
 * must be an untouched earlier copy of this very block.
 */
extern void board_refresh(Board *copy, const Board *from);

/* Facts, each in constant time */
extern Size board_size(const Board *board);
extern int64 board_entries(const Board *board);

/* The sum of the entries' digests: equal contents give equal sums. */
extern uint64 board_digest(const Board *board);

/* Changes whenever the top list does. */
extern uint64 board_top_version(const Board *board);

/* The list holds exactly the first board_listed() entries in list order. */
extern int board_list_capacity(const BoardSpec *spec);
extern int board_listed(const Board *board);
extern BoardEntry board_listed_entry(const Board *board, int place);

/* Fewer than min(top_size, entries) are listed: the board may not be served. */
extern bool board_is_short(const Board *board);

/* Half of the list's slack is gone, and there are entries to fill it. */
extern bool board_wants_refill(const Board *board);

/*
 * Reading.  The estimate never rises with the key and lies within the bounds.
 * An index makes many look-ups cheap, gives the same answers, and is valid
 * until its board changes or moves.
 */
extern BoardBounds board_better(const Board *board, BoardKey key);
extern Size board_index_size(const Board *board);
extern void board_index_build(BoardIndex *index, const Board *board);
extern int64 board_index_better(const BoardIndex *index, BoardKey key);

/* The largest most - least that any key has. */
extern int64 board_widest_bound(const Board *board);

/*
 * Would a fit help?  True when some key's most - least nears or passes
 * max(tolerance * rank, allowance), or a bucket has gained so much that a new
 * spike may be spoiling the estimate.  Never true straight after a fit; and if
 * that fit missed the tolerance, not until the board has changed a good deal.
 */
extern bool board_wants_fit(const Board *board, double tolerance, int allowance);

/*
 * Fitting a board to known contents.  Pass the first min(entries, list
 * capacity) entries to board_fit_list() in list order, then every key, the
 * listed ones included, to board_fit_keys(), best first, in any number of
 * calls.  id_bytes is the total length of the listed ids.
 */
extern void board_sort_keys(BoardKey *keys, BoardKey *scratch, Size count);
extern Size board_fit_scratch_size(void);
extern Size board_fit_size(const BoardSpec *spec, int64 entries, Size id_bytes);
extern void board_fit_begin(BoardFit *fit, Board *board, const BoardSpec *spec, int64 entries,
							Size id_bytes, uint64 digest);
extern void board_fit_list(BoardFit *fit, const BoardEntry *entry);
extern void board_fit_keys(BoardFit *fit, const BoardKey *keys, Size count);
extern void board_fit_end(BoardFit *fit);

/*
 * Refilling the list.  "part" holds exactly those entries of "from" whose key
 * is at least some cutoff.  "to" gets the contents of "from" with the longer
 * of the two lists.  False if the boards contradict each other.
 */
extern Size board_refill_size(const Board *from, const Board *part);
extern bool board_refill(Board *to, const Board *from, const Board *part);

/*
 * Auditing a board against every key that it should hold, passed best first.
 * board_audit_end() gives NULL if every counter is right, else what is wrong.
 * Errors are fractions of the true rank, over all entries.
 */
extern Size board_audit_size(const Board *board);
extern void board_audit_begin(BoardAudit *audit, const Board *board);
extern void board_audit_keys(BoardAudit *audit, const BoardKey *keys, Size count);
extern const char *board_audit_end(BoardAudit *audit, double *error_sum, double *error_max);

#endif
