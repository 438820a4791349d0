/*-------------------------------------------------------------------------
 *
 * measure.c
 *	  Prints the board's speed and accuracy.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <time.h>

#include "scores.h"

#define MILLION 1000000
#define REPEATS 5

static const BoardSpec float_spec = {.top_size = 1000, .low_max = BOARD_NO_LOW, .float_keys = true};

static volatile int64 sink;

static double
nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

/* Prints the least time of some tries, divided by "per". */
#define PRINT_TIME(per, prepare, work)                                                             \
	do                                                                                             \
	{                                                                                              \
		double least = INFINITY;                                                                   \
                                                                                                   \
		for (int try = 0; try < REPEATS; try++)                                                    \
		{                                                                                          \
			double took;                                                                           \
                                                                                                   \
			prepare;                                                                               \
			took = -nanoseconds();                                                                 \
			work;                                                                                  \
			took += nanoseconds();                                                                 \
			least = Min(least, took);                                                              \
		}                                                                                          \
		printf(" %9.1f", least / (per));                                                           \
	} while (0)

static void
remove_and_add(Board *board, BoardKey key)
{
	BoardEntry entry = {.key = key};

	EXPECT(board_remove(board, &entry) == BOARD_OK && board_add(board, &entry) == BOARD_OK);
}

static void
print_speed(const BoardSpec *spec, Distribution distribution)
{
	Size bytes = MILLION * sizeof(BoardKey);
	BoardKey *keys = random_keys(spec, distribution, MILLION);
	BoardKey *sorted = allocate(bytes);
	BoardKey *scratch = allocate(bytes);
	Board *board = NULL;
	BoardIndex *index;

	printf("%-12s %-6s", distribution_names[distribution], spec->float_keys ? "float" : "int");
	PRINT_TIME(1e6, memcpy(sorted, keys, bytes), sort_rows(&key_sort, sorted, scratch, MILLION));
	PRINT_TIME(1e6, free(board), board = fit_keys(spec, sorted, MILLION));
	index = allocate(board_index_size(board));
	PRINT_TIME(1e5, (void) 0, for (int i = 0; i < 100; i++) board_index_build(index, board));
	PRINT_TIME(MILLION, (void) 0,
			   for (int i = 0; i < MILLION; i++) sink = board_index_better(index, keys[i]));
	PRINT_TIME(MILLION, (void) 0,
			   for (int i = 0; i < MILLION; i++) sink = board_better(board, keys[i]).estimate);
	PRINT_TIME(MILLION, (void) 0, for (int i = 0; i < MILLION; i++) remove_and_add(board, keys[i]));
	printf("\n");
	free(index);
	free(board);
	free(scratch);
	free(sorted);
	free(keys);
}

/* Takes the keys in any order, and frees them. */
static void
print_accuracy(const char *name, const BoardSpec *spec, BoardKey *keys, Size count)
{
	Shape shape = shape_of(spec);
	Board *grown = new_board(spec);
	Board *fitted;
	Errors errors;
	Size image_length;
	int share = 1;

	for (Size i = 0; i < count; i++)
		add_entry(&grown, &(BoardEntry){.key = keys[i]});
	sort_keys(keys, count);
	fitted = fit_keys(spec, keys, count);
	while (!is_settled(fitted, share / 1e4, 0))
		share++;
	free(write_one(&shape, fitted, &image_length));

	printf("%-30s %-5s %-4s %9zu", name, spec->float_keys ? "float" : "int",
		   spec->ascending ? "asc" : "desc", count);
	errors = rank_errors(fitted, keys, count);
	printf(" %7.4f %6.3f %6.2f", 100 * errors.mean, 100 * errors.worst, share / 100.0);
	errors = rank_errors(grown, keys, count);
	printf(" %8.4f %7.3f %6zu %6zu\n", 100 * errors.mean, 100 * errors.worst, board_size(fitted),
		   image_length);
	free(fitted);
	free(grown);
	free(keys);
}

static void
print_file(const char *argument, BoardSpec spec)
{
	const char *path = argument + (argument[0] == '-');
	FILE *file = fopen(path, "r");
	BoardKey *keys = NULL;
	Size count = 0;
	long long score;
	Size ties;

	EXPECT(file != NULL);
	spec.ascending = path != argument;
	while (fscanf(file, "%lld %zu", &score, &ties) == 2)
	{
		keys = realloc(keys, (count + ties) * sizeof(BoardKey));
		EXPECT(keys != NULL);
		for (; ties > 0; ties--)
		{
			Size other = random_below(++count);

			keys[count - 1] = other == count - 1 ? 0 : keys[other];
			keys[other] = score_key(&spec, score);
		}
	}
	EXPECT(feof(file) && count > 0);
	fclose(file);
	print_accuracy(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, &spec, keys, count);
}

static void
print_generated(BoardSpec spec, bool ascending, Size count)
{
	spec.ascending = ascending;
	for (int distribution = 0; distribution < ALL_EQUAL; distribution++)
		print_accuracy(distribution_names[distribution], &spec,
					   random_keys(&spec, distribution, count), count);
}

static void
print_event(const char *name, int64 reward_border, bool refit)
{
	EventResult result = play_event(MILLION, 20 * MILLION, reward_border, refit);

	printf("%-40s %7.4f %6.3f %5d\n", name, 100 * result.errors.mean, 100 * result.errors.worst,
		   result.fits);
}

static void
print_accuracy_heading(void)
{
	printf("Errors and the widest bound, in percent of rank; sizes in bytes\n");
	printf("%51s %7s %6s %6s %16s %6s %6s\n", "entries", "mean", "worst", "bound", "never fitted",
		   "board", "image");
}

static void
print_accuracies(void)
{
	print_accuracy_heading();
	print_generated(default_spec, false, MILLION);
	print_generated(default_spec, true, MILLION);
	print_generated(float_spec, false, MILLION);
	print_generated(default_spec, false, 10 * MILLION);

	printf("\n%-40s %7s %6s %5s\n", "20 million rises among a million players", "mean", "worst",
		   "fits");
	print_event("smooth", 0, true);
	print_event("with a spike at a reward border", 20000, true);
	print_event("never fitted", 0, false);
}

static void
print_speeds(void)
{
	printf("%-19s %9s %9s %9s %9s %9s %9s\n", "A million entries", "sort ms", "fit ms", "index us",
		   "with ns", "alone ns", "update ns");
	for (int distribution = 0; distribution < ALL_EQUAL; distribution++)
	{
		print_speed(&default_spec, distribution);
		print_speed(&float_spec, distribution);
	}
}

static int
in_list_order(const void *a, const void *b)
{
	return board_entry_compare(a, b);
}

/* A time in microseconds, during a week. */
static BoardTie
tie_at(const BoardSpec *spec, double part_of_week)
{
	return (BoardTie){spec->tie_break ? int_key((int64) (part_of_week * 604800e6)) : 0};
}

/* Raises random players' scores, and returns the nanoseconds that an update takes. */
static double
raise_scores(Board *board, const BoardSpec *spec, BoardEntry *players, int count, int updates)
{
	double took = -nanoseconds();

	for (int i = 0; i < updates; i++)
	{
		BoardEntry *player = &players[random_below(count)];

		EXPECT(board_remove(board, player) == BOARD_OK);
		player->key += 1 + random_below(spec->float_keys ? UINT64CONST(1) << 48 : 500);
		player->tie = tie_at(spec, 1 + (double) i / updates);
		EXPECT(board_add(board, player) == BOARD_OK);
	}
	return (took + nanoseconds()) / updates;
}

static void
read_pages(const Board *board, const BoardSpec *spec, int64 depth)
{
	BoardEntry page[100];

	for (int i = 0; i < MILLION / 10; i++)
	{
		int64 ranks;

		board_list_read(board, (int64) random_below(depth - 99), 100, page);
		ranks = board_ahead_of(board, &page[0]);
		for (int row = 1; row < 100; row++)
			ranks += !board_same_rank(spec, &page[row - 1], &page[row]);
		sink = ranks;
	}
}

/* Ids are serial numbers, or with float scores any 64 bits.  A further key has few values. */
static BoardId
id_for(const BoardSpec *spec, int player, char *bytes)
{
	int64 number = spec->float_keys ? (int64) random_bits() : player;

	if (!spec->byte_ids)
		return (BoardId){number};
	memset(bytes, 0, spec->rank_bytes);
	bytes[spec->rank_bytes - 1] = (char) random_below(10);
	memcpy(bytes + spec->rank_bytes, &number, sizeof(number));
	return (BoardId){0, bytes, spec->rank_bytes + sizeof(number)};
}

static void
print_exact_speed(const char *name, BoardSpec spec, int count, int updates)
{
	BoardKey *keys = random_keys(&spec, LOG_NORMAL, count);
	BoardEntry *players = allocate(count * sizeof(BoardEntry));
	Size id_size = spec.byte_ids ? spec.rank_bytes + sizeof(int64) : 0;
	char *ids = allocate(count * id_size);
	Board *board = NULL;

	spec.exact = true;
	for (int i = 0; i < count; i++)
		players[i] = (BoardEntry){keys[i], id_for(&spec, i, ids + i * id_size),
								  tie_at(&spec, random_fraction())};
	qsort(players, count, sizeof(BoardEntry), in_list_order);

	printf("%-24s", name);
	PRINT_TIME(1e6, if (board) free_board(board), board = fit_entries(&spec, players, count));
	if (board_ranks_by_key(&spec))
		PRINT_TIME(1e6, (void) 0, free(condense(board)));
	else
		printf(" %9s", "");
	PRINT_TIME(MILLION, (void) 0,
			   for (int i = 0; i < MILLION; i++) sink = board_ahead_of_key(board, keys[i]));
	PRINT_TIME(MILLION / 10, (void) 0, read_pages(board, &spec, 100));
	PRINT_TIME(MILLION / 10, (void) 0, read_pages(board, &spec, count));
	printf(" %9.1f", (double) board_memory(board) / count);
	printf(" %9.1f", raise_scores(board, &spec, players, count, updates));
	printf(" %9.1f\n", (double) board_memory(board) / count);
	free_board(board);
	free(players);
	free(ids);
	free(keys);
}

static void
print_exact_speeds(void)
{
	BoardSpec tied = default_spec;
	BoardSpec tied_floats = float_spec;
	BoardSpec dense = default_spec;
	BoardSpec three_keys = default_spec;

	tied.tie_break = tied_floats.tie_break = three_keys.tie_break = true;
	dense.dense = true;
	three_keys.byte_ids = true;
	three_keys.rank_bytes = 9;
	printf(
		"\nPages of 100 entries with ranks; bytes an entry, as built and after 20 million rises\n");
	printf("%-24s %9s %9s %9s %9s %9s %9s %9s %9s\n", "Exact, a million entries", "fit ms",
		   "image ms", "rank ns", "top ns", "page ns", "bytes", "update ns", "bytes");
	print_exact_speed("integers", default_spec, MILLION, 20 * MILLION);
	print_exact_speed("  with a tie-break", tied, MILLION, 20 * MILLION);
	print_exact_speed("  dense", dense, MILLION, 20 * MILLION);
	print_exact_speed("  three keys", three_keys, MILLION, 20 * MILLION);
	three_keys.dense = true;
	print_exact_speed("  three keys, dense", three_keys, MILLION, 20 * MILLION);
	print_exact_speed("floats, 64-bit ids", float_spec, MILLION, 20 * MILLION);
	print_exact_speed("  with a tie-break", tied_floats, MILLION, 20 * MILLION);
	print_exact_speed("ten million, 1M rises", default_spec, 10 * MILLION, MILLION);
}

/* Measures speed if the argument says so, else accuracy on files or generated scores. */
int
main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	nodes_install();
	if (argc == 2 && strcmp(argv[1], "speed") == 0)
	{
		print_speeds();
		print_exact_speeds();
	}
	else if (argc == 1)
		print_accuracies();
	else
	{
		print_accuracy_heading();
		for (int i = 1; i < argc; i++)
		{
			print_file(argv[i], default_spec);
			print_file(argv[i], float_spec);
		}
	}
	return 0;
}
