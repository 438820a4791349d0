/*-------------------------------------------------------------------------
 *
 * test_fit.c
 *	  Sorting, fitting, accuracy, and when a fit is wanted.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/fit.h"
#include "tests.h"

#define MILLION 1000000
#define MEAN_TARGET 0.0005
#define WORST_TARGET 0.01

static const BoardSpec float_spec = {.top_size = 1000, .low_max = BOARD_NO_LOW, .float_keys = true};

static uint64
digest_of(const BoardKey *keys, Size count)
{
	uint64 digest = 0;

	for (Size i = 0; i < count; i++)
		digest += board_entry_digest(&(BoardEntry){keys[i]});
	return digest;
}

static void
sorting(void)
{
	static const Size counts[] = {0, 1, 2, 24, 25, 100, 1000, 30000};

	for (int kind = 0; kind < 2 * DISTRIBUTIONS; kind++)
		for (Size c = 0; c < lengthof(counts); c++)
		{
			BoardKey *keys =
				random_keys(kind % 2 ? &float_spec : &default_spec, kind / 2, counts[c]);
			uint64 digest = digest_of(keys, counts[c]);

			sort_keys(keys, counts[c]);
			for (Size i = 1; i < counts[c]; i++)
				EXPECT(keys[i - 1] >= keys[i]);
			EXPECT(digest_of(keys, counts[c]) == digest);
			free(keys);
		}
}

static void
expect_on_target(Errors errors)
{
	EXPECT(errors.mean <= MEAN_TARGET);
	EXPECT(errors.worst <= WORST_TARGET);
}

static void
expect_good_fit(const BoardSpec *spec, Distribution distribution, Size count)
{
	BoardKey *keys = random_keys(spec, distribution, count);
	Board *board;

	sort_keys(keys, count);
	board = fit_keys(spec, keys, count);
	expect_on_target(rank_errors(board, keys, count));
	EXPECT(is_settled(board, 0.015, 0));
	EXPECT(!board_wants_fit(board, 0.02, 0) && !board_wants_fit(board, 0.0001, 0));
	EXPECT(board_better(board, keys[count - 1]).estimate < (int64) count);
	EXPECT(board_better(board, keys[count - 1] - 1).least == (int64) count);
	free(board);
	free(keys);
}

static void
accuracy_of_integers(void)
{
	for (int distribution = 0; distribution <= ALL_EQUAL; distribution++)
		expect_good_fit(&default_spec, distribution, MILLION);
}

static void
accuracy_of_others(void)
{
	BoardSpec ascending = default_spec;

	ascending.ascending = true;
	for (int distribution = 0; distribution <= ALL_EQUAL; distribution++)
	{
		expect_good_fit(&float_spec, distribution, MILLION / 4);
		expect_good_fit(&ascending, distribution, MILLION / 4);
	}
}

static void
accuracy_at_ten_million(void)
{
	expect_good_fit(&default_spec, POWER_LAW, 10 * MILLION);
}

/* Too many keys to pass one by one, so this makes the pieces that they would give. */
static void
expect_bounded(int top_size, int64 entries, double tie_share, double tolerance, int allowance)
{
	BoardSpec spec = {.top_size = top_size, .low_max = 300};
	BoardFit *fit = allocate(board_fit_scratch_size());
	Board *board = allocate(board_fit_size(&spec, entries, 0));
	Piece *pieces = allocate(MAX_PIECES * sizeof(Piece));
	BoardKey key = int_key(PG_INT64_MAX);
	int count = 0;

	board_fit_begin(fit, board, &spec, entries, 0, 0, false);
	for (int64 place = 0; place < board_list_capacity(&spec); place++)
		board_fit_list(fit, &(BoardEntry){key});
	board_fit_keys(fit, NULL, 0);
	board->cut_key = key;
	for (int64 better = board_listed(board); better < entries; better += pieces[count++].count)
	{
		key -= 2 + random_below(MILLION);
		pieces[count] = (Piece){key, key, better, Min(better * tie_share + 1, entries - better)};
	}
	board_place_edges(board, pieces, count);
	EXPECT(is_settled(board, tolerance, allowance));
	EXPECT(board_better(board, 0).estimate == entries);
	expect_ordered(board, NULL, 0);
	free(pieces);
	free_board(board);
	free(fit);
}

static void
bounds_of_huge_boards(void)
{
	for (int top_size = 1; top_size <= BOARD_MAX_TOP_SIZE; top_size *= 10)
	{
		expect_bounded(top_size, 1000 * MILLION, 1.0 / PIECE_DIVISOR, 0.018, 0);
		expect_bounded(top_size, BOARD_MAX_ENTRIES, 1.0 / PIECE_DIVISOR, 0.02, 50);
	}
}

/* Ties of just over the tolerance, or just over half of it, take the most buckets. */
static void
bounds_with_many_ties(void)
{
	static const int sizes[] = {20000, MILLION, 2 * MILLION - 1, 10 * MILLION};

	for (int permille = 2; permille <= 40; permille++)
		for (Size i = 0; i < lengthof(sizes); i++)
			expect_bounded(1000, sizes[i], permille / 1000.0 + 0.0001, 0.02, 50);
}

static void
heavy_ties_are_exact(void)
{
	BoardKey *keys = random_keys(&default_spec, UNIFORM, 200000);
	Board *board;

	for (int i = 0; i < 100000; i++)
		keys[i] = int_key(MILLION * (1 + i % 9));
	sort_keys(keys, 200000);
	board = fit_keys(&default_spec, keys, 200000);
	for (int i = 1; i < 200000; i++)
		if (keys[i] != keys[i - 1] && board_key_to_int(keys[i], false) % MILLION == 0)
			EXPECT(board_better(board, keys[i]).least == i &&
				   board_better(board, keys[i]).most == i);
	free(board);
	free(keys);
}

/* Every key of every bucket, with counts so great that rounding would show. */
static void
estimate_never_runs_backwards(void)
{
	BoardKey *keys = random_keys(&default_spec, NORMAL, 100000);
	Board *board;
	int64 previous = 0;

	sort_keys(keys, 100000);
	board = fit_keys(&default_spec, keys, 100000);
	for (uint32 bucket = 0; bucket < board->buckets; bucket++)
		counters_add(board_counts(board), bucket, board_counts(board).counts[bucket] * 40000);
	for (BoardKey key = keys[0]; key >= keys[99999]; key--)
	{
		int64 estimate = board_better(board, key).estimate;

		EXPECT(estimate >= previous);
		previous = estimate;
	}
	EXPECT(previous > 3900 * (int64) MILLION);
	free(board);
	free(keys);
}

/* Density falls evenly, so the better entries are a square. */
static void
line_follows_a_slope(void)
{
	Board *board =
		fit_keys(&(BoardSpec){.top_size = 1, .low_max = BOARD_NO_LOW}, (BoardKey[200]){0}, 200);
	const uint32 counts[] = {0, 90, 270, 450, 630, 810};

	board->cut_key = int_key(5000);
	board->cut_ties = 0;
	board->buckets = lengthof(counts) + 1;
	for (int bucket = 0; bucket < lengthof(counts); bucket++)
	{
		board_floors(board)[bucket] = int_key(5000 - 1000 * bucket);
		counters_add(board_counts(board), bucket, counts[bucket]);
	}
	board_floors(board)[lengthof(counts)] = 0;
	for (int depth = 2000; depth < 5000; depth += 100)
	{
		int64 estimate = board_better(board, int_key(4999 - depth)).estimate - board_listed(board);

		EXPECT(fabs((double) estimate - 90e-6 * depth * depth) <= 1);
	}
	free(board);
}

static void
expect_decent_unfitted(BoardKey *keys, Size count, Board *board)
{
	Errors errors;

	sort_keys(keys, count);
	errors = rank_errors(board, keys, count);
	EXPECT(errors.mean <= 2 * MEAN_TARGET && errors.worst <= 2 * WORST_TARGET);
	EXPECT(audit_keys(board, keys, count) == NULL);
	EXPECT(board_better(board, keys[count - 1] - 1).least == (int64) count);
	expect_ordered(board, keys, count);
	free(board);
}

static void
grown_in_any_order(void)
{
	const int count = 200000;
	BoardKey *keys = random_keys(&default_spec, NORMAL, count);

	/* The first check sorts the keys: so at random, then best first, then worst first. */
	for (int order = 0; order < 3; order++)
	{
		Board *board = new_board(&default_spec);

		for (int i = 0; i < count; i++)
			add_entry(&board, &(BoardEntry){keys[order < 2 ? i : count - 1 - i]});
		expect_decent_unfitted(keys, count, board);
	}
	free(keys);
}

static void
millionfold_growth(void)
{
	const int players = 50000;
	BoardKey *keys = allocate(players * sizeof(BoardKey));
	Board *board = new_board(&default_spec);
	Errors errors;

	for (int i = 0; i < players; i++)
		add_entry(&board, &(BoardEntry){keys[i] = int_key(0)});
	for (int64 stake = 100; stake <= 100 * MILLION; stake *= 2)
		for (int i = 0; i < players; i++)
		{
			EXPECT(board_remove(board, &(BoardEntry){keys[i]}) == BOARD_OK);
			keys[i] += (uint64) (stake * exp(random_normal()));
			add_entry(&board, &(BoardEntry){keys[i]});
		}
	sort_keys(keys, players);
	errors = rank_errors(board, keys, players);
	EXPECT(errors.mean <= 2 * MEAN_TARGET && errors.worst <= 2 * WORST_TARGET);
	EXPECT(!board_is_short(board) && audit_keys(board, keys, players) == NULL);
	free(board);
	free(keys);
}

/* Adds ties until a fit is wanted, and gives them as a fraction of their rank. */
static double
spike_until_fit(const BoardKey *keys, int count, int place, double tolerance)
{
	Board *board = fit_keys(&default_spec, keys, count);
	int ties = 0;

	for (; !board_wants_fit(board, tolerance, 50); ties++)
		add_entry(&board, &(BoardEntry){keys[place]});
	free(board);
	return (double) ties / place;
}

static void
spikes_ask_for_a_fit(void)
{
	BoardKey *keys = random_keys(&default_spec, UNIFORM, MILLION);

	sort_keys(keys, MILLION);
	for (int place = 20000; place < MILLION; place *= 3)
	{
		double spike = spike_until_fit(keys, MILLION, place, 0.02);

		EXPECT(spike > 0.002 && spike < WORST_TARGET);
	}
	EXPECT(spike_until_fit(keys, MILLION, 20000, 0.2) > 0.05);

	/* No fit could meet this tolerance, so a few changes are no reason to try. */
	EXPECT(spike_until_fit(keys, MILLION, 20000, 0.0001) > 0.002);
	free(keys);
}

static void
steady_churn_asks_for_no_fit(void)
{
	BoardKey *keys = random_keys(&default_spec, LOG_NORMAL, MILLION);
	Board *board;

	sort_keys(keys, MILLION);
	board = fit_keys(&default_spec, keys, MILLION);
	for (int i = 1; i <= MILLION / 10; i++)
	{
		BoardKey *key = &keys[random_below(MILLION)];

		EXPECT(board_remove(board, &(BoardEntry){*key}) == BOARD_OK);
		add_entry(&board, &(BoardEntry){ *key = random_key(&default_spec, LOG_NORMAL)});
		EXPECT(i % 1000 != 0 || !board_wants_fit(board, 0.02, 50));
	}
	free(board);
	free(keys);
}

static void
event(void)
{
	EventResult result = play_event(MILLION, 20 * MILLION, 20000, true);

	expect_on_target(result.errors);
	EXPECT(result.fits <= 25);
}

const Test fit_tests[] = {{"keys sort best first", sorting},
						  {"accuracy: a million integers", accuracy_of_integers},
						  {"accuracy: floats, and lower is better", accuracy_of_others},
						  {"accuracy: ten million", accuracy_at_ten_million},
						  {"bounds: billions of entries", bounds_of_huge_boards},
						  {"bounds: many ties", bounds_with_many_ties},
						  {"heavy ties rank exactly", heavy_ties_are_exact},
						  {"the estimate never runs backwards", estimate_never_runs_backwards},
						  {"the estimate follows a sloping density", line_follows_a_slope},
						  {"never fitted: entries in any order", grown_in_any_order},
						  {"never fitted: scores grow a millionfold", millionfold_growth},
						  {"a new spike asks for a fit", spikes_ask_for_a_fit},
						  {"steady churn asks for no fit", steady_churn_asks_for_no_fit},
						  {"an event of 20 million rising scores", event},
						  {NULL}};
