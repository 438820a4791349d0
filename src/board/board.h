/*-------------------------------------------------------------------------
 *
 * board.h
 *	  One ranking: an exact top list, exact low scores and a histogram.
 *
 * A Board is one flat block without pointers, so memcpy moves it between
 * shared and private memory.  This directory takes no locks and raises no
 * errors.  For a block, callers ask for a size and pass the memory, which must
 * be MAXALIGNed.
 *
 * The list is an array inside the block, unless the board is exact or its
 * top_size is over BOARD_MAX_ARRAY_TOP_SIZE.  Then it is a copy-on-write tree,
 * whose nodes come from the NodeAllocator, and the block holds one reference
 * to the root.  Every function works on both kinds unless it says otherwise.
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
 * A board holds 2^32 - 1 entries, and an array list 960 MiB of ids.  With the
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
 * pays for itself after about 200 look-ups.  A fit is linear.
 * "make -C test/unit speed" measures all of these.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BOARD_H
#define APPROX_RANK_BOARD_H

#include "entry/entry.h"
#include "tree/tree.h"

#define BOARD_MAX_TOP_SIZE 100000
#define BOARD_MAX_ARRAY_TOP_SIZE 2000
#define BOARD_MAX_LOW_MAX 100000
#define BOARD_NO_LOW (-1)
#define BOARD_MAX_ENTRIES ((int64) PG_UINT32_MAX)
#define BOARD_MAX_ID_BYTES ((Size) 960 * 1024 * 1024) /* of an array list's ids */

/* No block is smaller. */
#define BOARD_MIN_SIZE 128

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

	/* What decides a rank besides the key.  Each needs "exact", and rules out an image. */
	bool rank_tie;	  /* the BoardTie does */
	uint8 rank_bytes; /* the BoardTie and so many leading bytes of the id do */
	bool dense;		  /* a rank counts the better ranks, not the better entries */
} BoardSpec;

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
	BOARD_MISSING,	  /* nothing changed; no such entry is counted */
	BOARD_NO_MEMORY	  /* nothing changed; the allocator gave no node */
} BoardResult;

/* A range of keys, ends included, with the entries better than it and the entries in it. */
typedef struct BoardSegment
{
	BoardKey ceiling;
	BoardKey floor;
	int64 before;
	int64 count;
} BoardSegment;

typedef struct Board Board;
typedef struct BoardIndex BoardIndex;
typedef struct BoardFit BoardFit;
typedef struct BoardAudit BoardAudit;

/*
 * Making and changing a board.  An added id must not point into the board.
 * Below the list, any entry of the same bucket passes for the one removed.
 * With a tree, removing can need memory too, and both calls can longjmp.
 *
 * To take changes back, apply their opposites, in any order that removes only
 * entries that are there.  Counts, digest and bounds are then right, but an entry
 * that an addition pushed off the list does not return: see board_is_short().
 */
extern Size board_empty_size(const BoardSpec *spec);
extern void board_init(Board *board, const BoardSpec *spec);
extern BoardResult board_add(Board *board, const BoardEntry *entry);
extern BoardResult board_remove(Board *board, const BoardEntry *entry);

/*
 * After BOARD_NEEDS_ROOM: a copy of "from" in which adding "entry" fits.  The
 * root moves to "to", so "from" is freed without board_release().
 */
extern Size board_grown_size(const Board *from, const BoardEntry *entry);
extern void board_grow(Board *to, const Board *from, const BoardEntry *entry);

/*
 * Owning a tree.  A board is shared or local, which says where its new nodes
 * go.  It is shared unless board_set_local() follows board_init().
 *
 * board_retain() is called on a memcpy of a block, before the original can
 * change or be released.  It pins the root and makes the copy local.  The copy
 * is then read with no lock, and may be changed: that never writes a shared
 * node.
 *
 * board_release() drops the block's reference, after which the block may only
 * be freed, overwritten or released again.  It needs no lock, may run beside
 * the original's writer, and allocates nothing.  For an array list, or a block
 * of zeroes, it does nothing.
 */
extern bool board_spec_has_tree(const BoardSpec *spec);
extern bool board_has_tree(const Board *board);
extern void board_set_local(Board *board);
extern void board_retain(Board *copy);
extern void board_release(Board *board);
extern bool board_unshare(Board *board);

/*
 * The tree that a new board would get; and the root of a board's tree, for a caller
 * that takes over the block's reference, to give it up with tree_release_some().
 */
extern Tree board_empty_tree(const BoardSpec *spec);
extern NodeRef board_root(const Board *board);

/*
 * Brings "copy" up to date, skipping the sections that did not change.  It
 * must be an untouched earlier copy of this very block.  Array lists only.
 */
extern void board_refresh(Board *copy, const Board *from);

/* Facts, each in constant time */
extern Size board_size(const Board *board);	  /* of the block */
extern Size board_memory(const Board *board); /* of the block and every node that it reaches */
extern int64 board_entries(const Board *board);

/* The sum of the entries' digests: equal contents give equal sums. */
extern uint64 board_digest(const Board *board);

/* Changes whenever the top list does. */
extern uint64 board_top_version(const Board *board);

/*
 * The list holds exactly the first board_listed() entries in list order.
 * Places count from zero, and those asked for must be listed.  Byte ids point
 * into the board or its nodes, until it changes or is released.  An exact
 * board's capacity is BOARD_MAX_ENTRIES.
 */
extern int64 board_list_capacity(const BoardSpec *spec);
extern int64 board_listed(const Board *board);
extern BoardEntry board_listed_entry(const Board *board, int64 place);
extern void board_list_read(const Board *board, int64 first, int count, BoardEntry *out);

/* How many listed entries sort strictly before an entry; *found says if it is listed. */
extern int64 board_list_before(const Board *board, const BoardEntry *entry, bool *found);

/*
 * The narrowest range around a key, or around a place below board_entries(),
 * whose counts are exact, listed or not: one key at or above the cut, one low
 * score, or a bucket.  A key that nobody has may give a count of zero.
 */
extern BoardSegment board_segment_of(const Board *board, BoardKey key);
extern BoardSegment board_segment_at(const Board *board, int64 place);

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

/*
 * Ranks by all that the spec says.  The functions above count entries by the key alone.
 * These give a rank less one: the entries, or on a dense board the ranks, that are
 * strictly ahead of an entry, which need not be on the board; or ahead of every entry
 * that could have a key.  Where a board has only bounds, they give the least.
 */
extern int64 board_ahead_of(const Board *board, const BoardEntry *entry);
extern int64 board_ahead_of_key(const Board *board, BoardKey key);

/* Is a rank simply one more than the entries with a better key? */
static inline bool
board_ranks_by_key(const BoardSpec *spec)
{
	return !spec->rank_tie && spec->rank_bytes == 0 && !spec->dense;
}

/* Does the BoardTie take part in ranks?  It sorts before the id, so it must if that does. */
static inline bool
board_ranks_by_tie(const BoardSpec *spec)
{
	return spec->rank_tie || spec->rank_bytes > 0;
}

/* Do two entries share a rank? */
static inline bool
board_same_rank(const BoardSpec *spec, const BoardEntry *a, const BoardEntry *b)
{
	return board_entry_same_rank(a, b, board_ranks_by_tie(spec), spec->rank_bytes);
}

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
 * calls.  An exact board ignores the keys.  id_bytes is the total length of the
 * listed ids.
 *
 * From board_fit_begin() on, the board owns the nodes taken so far: if the
 * allocator or the caller longjmps, board_release() it.  board_fit_end()
 * returns false if the allocator returned zero.  It has then released the
 * board, and board_fit_needed() says about how many bytes all of it takes.
 */
extern Size board_fit_scratch_size(void);
extern Size board_fit_scratch_for(const BoardSpec *spec, int64 entries);
extern Size board_fit_size(const BoardSpec *spec, int64 entries, Size id_bytes);
extern void board_fit_begin(BoardFit *fit, Board *board, const BoardSpec *spec, int64 entries,
							Size id_bytes, uint64 digest, bool local);
extern void board_fit_list(BoardFit *fit, const BoardEntry *entry);
extern void board_fit_keys(BoardFit *fit, const BoardKey *keys, Size count);
extern bool board_fit_end(BoardFit *fit);
extern Size board_fit_needed(const BoardFit *fit);

/*
 * Makes a read-only board with an array list from a board with a tree, for an
 * image.  An exact board gives what a fit without "exact" would.  Allocates no
 * nodes.  The size is BOARD_IMPOSSIBLE_SIZE if the listed ids are too long.
 */
extern Size board_condensed_size(const Board *board);
extern void board_condense(Board *to, const Board *from, BoardFit *scratch);

/*
 * Refilling the list.  "part" holds exactly those entries of "from" whose key
 * is at least some cutoff.  "to" gets the contents of "from" with the longer
 * of the two lists.  False if the boards contradict each other.
 *
 * On success "to" has its own reference to its tree, and is local if "from"
 * is; on failure it has none.  The caller still releases "from" and "part".
 * "part" must be shared if "from" is.  No node is allocated.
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
