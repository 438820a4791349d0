/*-------------------------------------------------------------------------
 *
 * key_range.c
 *	  Ranges of keys, from and to comparisons of the score.
 *
 * These are exact, and so not for numerics that are compared as double precision.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "planner/key_range.h"

/* Do unequal scores have this key?  The first and last stand for all intervals beyond them. */
bool
key_is_shared(const Shape *shape, BoardKey key)
{
	return shape->score_type == SCORE_INTERVAL && (key == 0 || key == PG_UINT64_MAX);
}

static void
intersect(KeyRange *range, KeyRange other)
{
	range->ceiling = Min(range->ceiling, other.ceiling);
	range->floor = Max(range->floor, other.floor);
}

/* Return the keys that are better than a value, or all the others. */
static KeyRange
split_at(SearchKey at, bool better)
{
	if (at.below_all)
		return better ? ALL_KEYS : NO_KEYS;
	if (!better)
		return (KeyRange){.ceiling = at.key, .floor = 0};
	return at.key == PG_UINT64_MAX ? NO_KEYS
								   : (KeyRange){.ceiling = PG_UINT64_MAX, .floor = at.key + 1};
}

/*
 * Cut a range down to the scores that compare with a value in one way, or return false
 * if keys cannot tell.  "type" is the value's base type.
 *
 * A search key splits off the scores that are strictly better.  So we ask as if higher
 * scores were better for > and <=, and as if lower ones were for < and >=.
 */
bool
key_range_bound(KeyRange *range, const Shape *shape, StrategyNumber strategy, Oid type, Datum value)
{
	Shape as_if = *shape;
	SearchKey at;
	KeyRange keys;

	if (strategy == BTEqualStrategyNumber)
		return key_range_bound(range, shape, BTLessEqualStrategyNumber, type, value) &&
			   key_range_bound(range, shape, BTGreaterEqualStrategyNumber, type, value);
	as_if.spec.ascending =
		strategy == BTLessStrategyNumber || strategy == BTGreaterEqualStrategyNumber;
	at = score_search_key(&as_if, type, value);
	keys = split_at(at, strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber);
	if (as_if.spec.ascending != shape->spec.ascending)
		keys = (KeyRange){.ceiling = ~keys.floor, .floor = ~keys.ceiling};
	intersect(range, keys);
	return !key_is_shared(shape, at.key);
}

/* Return the greatest or the least of all intervals. */
static Datum
extreme_interval(bool greatest)
{
	Interval *interval = palloc(sizeof(Interval));

	interval->month = interval->day = greatest ? PG_INT32_MAX : PG_INT32_MIN;
	interval->time = greatest ? PG_INT64_MAX : PG_INT64_MIN;
	return IntervalPGetDatum(interval);
}

/* Return the score that is nearest to a key, and set *own to the key that it has. */
static Datum
nearest_score(const Shape *shape, BoardKey key, BoardKey *own)
{
	bool exact;
	Datum score = key_is_shared(shape, key) ? extreme_interval((key != 0) != shape->spec.ascending)
											: score_key_to_datum(shape, key, &exact);

	*own = score_to_key(shape, score);
	return score;
}

/*
 * Return the first score from one key towards another, and set *own to its key.  If
 * the nearest lies outside, as between two reals, bisect for where that changes.
 */
static Datum
first_score(const Shape *shape, BoardKey from, BoardKey towards, bool down, BoardKey *own)
{
	BoardKey outside = from;
	BoardKey inside = towards;
	Datum score = nearest_score(shape, from, own);

	if (down ? *own <= from : *own >= from)
		return score;
	while (Max(inside, outside) - Min(inside, outside) > 1)
	{
		BoardKey middle = Min(inside, outside) + (Max(inside, outside) - Min(inside, outside)) / 2;

		(void) nearest_score(shape, middle, own);
		if (down ? *own <= from : *own >= from)
			inside = middle;
		else
			outside = middle;
	}
	return nearest_score(shape, inside, own);
}

/* Get the best and the worst score that a range has, or return false if it has none. */
bool
key_range_scores(KeyRange range, const Shape *shape, Datum *best, Datum *worst)
{
	BoardKey best_key;
	BoardKey worst_key;

	if (key_range_is_empty(range))
		return false;
	*best = first_score(shape, range.ceiling, range.floor, true, &best_key);
	*worst = first_score(shape, range.floor, range.ceiling, false, &worst_key);
	return best_key <= range.ceiling && worst_key >= range.floor && best_key >= worst_key;
}
