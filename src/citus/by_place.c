/*-------------------------------------------------------------------------
 *
 * by_place.c
 *	  A page at any place, from the shards.
 *
 * The images say about how many of each shard's entries precede the page.  Each shard
 * sends a window around that guess, and mostly those settle the page.
 *
 * If not, as in a big tie, the middle one of the windows gives a pivot, and each shard
 * counts its entries before that.  A page near the pivot is read beside it.  Otherwise
 * the counts bound the next guess.  Guesses interpolate between the bounds, and every
 * third one bisects, so that skewed shards take a logarithmic number of rounds too.
 *
 * The page always comes from the replies of one round.  Earlier rounds only steer, so
 * writes meanwhile cost time and not correctness.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "citus/by_place.h"
#include "citus/images.h"
#include "citus/inquiry.h"

/* How many entries a guess may be off in one shard, and still settle the page */
#define MARGIN 32

/*
 * A page this near the pivot is read beside it.  That doubles in each
 * later round, to outrun writes.
 */
#define NEAR_PIVOT 128
#define ROUNDS_BEFORE_DOUBLING 6
#define MAX_ROUNDS 64

/* What the search knows of how many of one shard's entries precede the page */
typedef struct Bracket
{
	int64 least;
	int64 most;
	int64 guess;
} Bracket;

typedef struct PageSearch
{
	Inquiry inquiry;
	int nshards;
	int64 before;
	int count;
	Bracket *brackets;
	Window page;
} PageSearch;

/* An entry that may become the pivot, and the width of its shard's bracket */
typedef struct Candidate
{
	const BoardEntry *entry;
	int64 weight;
} Candidate;

typedef enum Progress
{
	PAGE_FOUND,
	PAGE_NEARER,
	PAGE_MOVED /* a shard has gone */
} Progress;

/*
 * Guess from the images.  Each shard gets its share of the tie or the
 * step in which the page begins.
 */
static void
guess_from_images(PageSearch *search, const Ranking *images)
{
	BoardKey key = ranking_key_at(images, Min(search->before + 1, images->entries));
	int64 above = ranking_better(images, key);
	int64 through = key > 0 ? ranking_better(images, key - 1) : images->entries;
	double fraction = (double) (search->before - above) / (double) Max(through - above, 1);

	for (int i = 0; i < search->nshards; i++)
	{
		LocalBoard *local = images_board(images, search->inquiry.target.shards[i].id, i);
		int64 least = local != NULL ? local_board_better(local, key) : 0;
		int64 most = 0;

		if (local != NULL)
			most = key > 0 ? local_board_better(local, key - 1) : board_entries(local->board);
		search->brackets[i].guess = least + (int64) (Min(fraction, 1) * (double) (most - least));
	}
}

/* Guess between the bounds: by the page's place between their sums, or halfway. */
static void
guess_from_brackets(PageSearch *search, bool bisect)
{
	int64 least = 0;
	int64 width = 0;
	double fraction;

	for (int i = 0; i < search->nshards; i++)
	{
		least += search->brackets[i].least;
		width += search->brackets[i].most - search->brackets[i].least;
	}
	fraction = bisect ? 0.5 : (double) (search->before - least) / (double) Max(width, 1);
	fraction = Max(Min(fraction, 1), 0);
	for (int i = 0; i < search->nshards; i++)
	{
		Bracket *bracket = &search->brackets[i];

		bracket->guess =
			bracket->least + (int64) (fraction * (double) (bracket->most - bracket->least));
	}
}

/* Return each shard's slice around its guess, or NULL if a shard has gone. */
static Slice *
read_guesses(const PageSearch *search)
{
	const Inquiry *inquiry = &search->inquiry;
	int margin = search->nshards > 1 ? MARGIN : 0;
	Question question = {.kind = ASK_PAGE,
						 .board = inquiry->board,
						 .after = inquiry_share(inquiry, search->count) + 2 * margin};
	Errand *errands = transport_errands(inquiry->target, &question);
	Slice *slices = palloc(search->nshards * sizeof(Slice));

	for (int i = 0; i < search->nshards; i++)
		errands[i].argument = Max(search->brackets[i].guess - margin, 0);
	if (!transport_send(inquiry->target, errands, search->nshards, inquiry->try))
		return NULL;
	for (int i = 0; i < search->nshards; i++)
		slices[i] = inquiry_read_slice(&errands[i]);
	return slices;
}

/* Take the page from one round's slices, if they settle it. */
static bool
settles_page(PageSearch *search, const Slice *slices)
{
	return slices_merge(&search->inquiry.shape->spec, slices, search->nshards, search->before,
						search->before + search->count, &search->page);
}

/* Order candidates as the list does. */
static int
compare_candidates(const void *a, const void *b)
{
	return board_entry_compare(((const Candidate *) a)->entry, ((const Candidate *) b)->entry);
}

/* Return the weighted median of the entries at the shards' guesses, or NULL if there are none. */
static const BoardEntry *
choose_pivot(PageSearch *search, const Slice *slices)
{
	Candidate *candidates = palloc(search->nshards * sizeof(Candidate));
	int64 weight = 0;
	int count = 0;

	for (int i = 0; i < search->nshards; i++)
	{
		const Window *window = &slices[i].window;
		Bracket *bracket = &search->brackets[i];
		int64 index = Max(Min(bracket->guess - window->before, window->count - 1), 0);

		bracket->most = Min(bracket->most, slices[i].entries);
		bracket->least = Min(bracket->least, bracket->most);
		if (window->count == 0)
			continue;
		candidates[count] =
			(Candidate){.entry = &window->entries[index], .weight = bracket->most - bracket->least};
		weight += candidates[count++].weight;
	}
	qsort(candidates, count, sizeof(Candidate), compare_candidates);
	for (int i = 0; i < count; i++)
		if ((weight -= 2 * candidates[i].weight) <= 0)
			return candidates[i].entry;
	return NULL;
}

/* Narrow the brackets by the slices beside a pivot.  Return how many entries precede that. */
static int64
narrow_brackets(PageSearch *search, const Slice *slices, const BoardEntry *pivot)
{
	int64 place = 0;

	for (int i = 0; i < search->nshards; i++)
		place += inquiry_before(&slices[i], pivot);
	for (int i = 0; i < search->nshards; i++)
	{
		Bracket *bracket = &search->brackets[i];
		int64 count = inquiry_before(&slices[i], pivot);

		if (place <= search->before)
			*bracket = (Bracket){.least = count, .most = Max(bracket->most, count)};
		else
			*bracket = (Bracket){.least = Min(bracket->least, count), .most = count};
	}
	return place;
}

/* Do one round of the search, counted from 0. */
static Progress
search_round(PageSearch *search, int round)
{
	const Inquiry *inquiry = &search->inquiry;
	int64 near = (int64) NEAR_PIVOT << Max(round - ROUNDS_BEFORE_DOUBLING, 0) / 2;
	const Slice *slices = read_guesses(search);
	const BoardEntry *pivot;
	int64 distance;

	if (slices == NULL || settles_page(search, slices))
		return slices != NULL ? PAGE_FOUND : PAGE_MOVED;
	pivot = choose_pivot(search, slices);
	if (pivot == NULL)
		return PAGE_NEARER;
	slices = inquiry_beside(inquiry, pivot, MARGIN, MARGIN + inquiry_share(inquiry, search->count),
							NULL);
	if (slices == NULL || settles_page(search, slices))
		return slices != NULL ? PAGE_FOUND : PAGE_MOVED;

	distance = search->before - narrow_brackets(search, slices, pivot);
	near = Min(near, MAX_WANTED / 2);
	if (distance >= -near && distance <= near)
	{
		/* Enough even if one shard has all of the entries up to the page's end */
		slices = inquiry_beside(inquiry, pivot, (int32) (Max(-distance, 0) + near / 4),
								(int32) (Max(distance + search->count, 0) + near / 4), NULL);
		if (slices == NULL || settles_page(search, slices))
			return slices != NULL ? PAGE_FOUND : PAGE_MOVED;
	}
	guess_from_brackets(search, round % 3 == 2);
	return PAGE_NEARER;
}

/* One try at a page.  Return false if a shard has gone. */
static bool
find_page(PageSearch *search, const Ranking *ranking)
{
	search->nshards = search->inquiry.target.nshards;
	search->brackets = palloc(search->nshards * sizeof(Bracket));
	for (int i = 0; i < search->nshards; i++)
		search->brackets[i] =
			(Bracket){.most = BOARD_MAX_ENTRIES, .guess = search->before / search->nshards};
	if (search->nshards > 1 && search->before > 0 && shape_has_image(ranking->shape))
	{
		const Ranking *images = images_ranking(ranking->metric, ranking->label);

		if (images->entries > 0)
			guess_from_images(search, images);
	}

	for (int round = 0; round < MAX_ROUNDS; round++)
	{
		Progress progress = search_round(search, round);

		CHECK_FOR_INTERRUPTS();
		if (progress != PAGE_NEARER)
			return progress == PAGE_FOUND;
	}
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not find a page of metric \"%s\" due to concurrent bulk changes",
				   ranking->metric->resolved.name),
			errhint("Try again."));
}

/* Return up to "count" entries after the first so many. */
Window
shards_page(const Ranking *ranking, int64 before, int count)
{
	/* No board is that long, and the page's end must not overflow. */
	PageSearch search = {.before = Min(before, PG_INT64_MAX / 2), .count = count};

	for (int try = 0; count > 0; try++)
	{
		search.inquiry = inquiry_begin(ranking->metric, ranking->label, try);
		if (find_page(&search, ranking))
			break;
	}
	return search.page;
}
