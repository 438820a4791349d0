/*-------------------------------------------------------------------------
 *
 * scores.c
 *	  Generated scores, and how well a board ranks them.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <float.h>

#include "scores.h"

#define EVENT_SECONDS 400
#define SECONDS_PER_SAMPLE 10

const char *const distribution_names[DISTRIBUTIONS] = {
	"uniform", "normal",	"log-normal",  "power law", "capped",
	"spiked",  "clustered", "around zero", "all equal", "extreme"};

static double
random_score(Distribution distribution)
{
	double spiked;

	switch (distribution)
	{
		case UNIFORM:
			return 1e7 * random_fraction();
		case NORMAL:
			return 1e6 + 1e5 * random_normal();
		case LOG_NORMAL:
			return exp(9 + 2 * random_normal());
		case POWER_LAW:
			return 100 * pow(random_fraction(), -1 / 1.1);
		case CAPPED:
			return 1e6 - floor(exp(7 + 2.5 * random_normal()));
		case SPIKED:
			spiked = exp(10 + random_normal());
			return random_below(3) == 0 ? 5000 * floor(spiked / 5000) : spiked;
		case CLUSTERED:
			spiked = 1e9 * floor(-40 * log(random_fraction()));
			return spiked + 1000 * random_fraction();
		case AROUND_ZERO:
			return 150 + 600 * random_normal();
		default:
			return 5000;
	}
}

/* Anything at all, and often the ends of the type. */
static BoardKey
extreme_key(const BoardSpec *spec)
{
	static const double floats[] = {NAN, INFINITY, DBL_MAX, DBL_MIN, 4.9e-324, 0};
	uint64 bits = random_bits();
	bool special = random_below(4) == 0;
	double value;

	if (!spec->float_keys)
		return special ? (bits & 1 ? BOARD_KEY_SIGN : 0) + (bits >> 1) % 6 - 3 : bits;
	memcpy(&value, &bits, sizeof(value));
	if (special)
		value = copysign(floats[bits % lengthof(floats)], value);
	return board_key_from_float(value, spec->ascending);
}

/* On a board of floats, a score is divided by a thousand. */
BoardKey
score_key(const BoardSpec *spec, int64 score)
{
	if (spec->float_keys)
		return board_key_from_float((double) score / 1000, spec->ascending);
	return board_key_from_int(score, spec->ascending);
}

BoardKey
random_key(const BoardSpec *spec, Distribution distribution)
{
	if (distribution == EXTREME)
		return extreme_key(spec);
	if (spec->float_keys)
		return board_key_from_float(random_score(distribution) / 1000, spec->ascending);
	return score_key(spec, (int64) random_score(distribution));
}

BoardKey *
random_keys(const BoardSpec *spec, Distribution distribution, Size count)
{
	BoardKey *keys = allocate(count * sizeof(BoardKey));

	for (Size i = 0; i < count; i++)
		keys[i] = random_key(spec, distribution);
	return keys;
}

void
sort_keys(BoardKey *keys, Size count)
{
	BoardKey *scratch = allocate(count * sizeof(BoardKey));

	sort_rows(&key_sort, keys, scratch, count);
	free(scratch);
}

Errors
rank_errors(const Board *board, const BoardKey *sorted, Size count)
{
	BoardIndex *index = allocate(board_index_size(board));
	Errors errors = {0};
	double error = 0;

	board_index_build(index, board);
	for (Size i = 0; i < count; i++)
	{
		if (i == 0 || sorted[i] != sorted[i - 1])
			error =
				fabs((double) board_index_better(index, sorted[i]) - (double) i) / (double) (i + 1);
		errors.mean += error;
		errors.worst = Max(errors.worst, error);
	}
	errors.mean /= (double) count;
	free(index);
	return errors;
}

/* A few players play far more, and some score more each time. */
static void
play_once(Board **board, BoardKey *keys, int players, int64 reward_border)
{
	double luck = random_fraction();
	int player = (int) (luck * luck * players);
	BoardEntry entry = {.key = keys[player]};

	/* Every fifth player stops on reaching the border. */
	BoardKey goal = reward_border > 0 && player % 5 == 0 ? int_key(reward_border) : PG_UINT64_MAX;

	EXPECT(board_remove(*board, &entry) == BOARD_OK);
	entry.key += 1 + random_below(200 + 50 * (player % 37));
	keys[player] = entry.key = Min(entry.key, goal);
	add_entry(board, &entry);
}

/* Once a "second", the worker may refit; errors are sampled just before that. */
EventResult
play_event(int players, int updates, int64 reward_border, bool refit)
{
	BoardKey *keys = allocate(players * sizeof(BoardKey));
	EventResult result = {0};
	Board *board;

	for (int player = 0; player < players; player++)
		keys[player] = int_key(0);
	board = fit_keys(&default_spec, keys, players);

	for (int second = 1; second <= EVENT_SECONDS; second++)
	{
		bool fit;
		BoardKey *sorted;
		Errors errors;

		for (int i = 0; i < updates / EVENT_SECONDS; i++)
			play_once(&board, keys, players, reward_border);
		fit = refit && board_wants_fit(board, 0.02, 50);
		if (!fit && second % SECONDS_PER_SAMPLE != 0)
			continue;

		sorted = duplicate(keys, players * sizeof(BoardKey));
		sort_keys(sorted, players);
		errors = rank_errors(board, sorted, players);
		result.errors.mean = Max(result.errors.mean, errors.mean);
		result.errors.worst = Max(result.errors.worst, errors.worst);
		if (fit)
		{
			free(board);
			board = fit_keys(&default_spec, sorted, players);
			result.fits++;
		}
		free(sorted);
	}
	free(board);
	free(keys);
	return result;
}
