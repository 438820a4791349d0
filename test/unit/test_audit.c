/*-------------------------------------------------------------------------
 *
 * test_audit.c
 *	  The audit finds each kind of damage, and measures errors.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "tests.h"

#define COUNT 20000

static BoardKey keys[COUNT];

/* Scores from 19,999 down to 0. */
static Board *
sound_board(void)
{
	Board *board;

	for (int i = 0; i < COUNT; i++)
		keys[i] = int_key(COUNT - 1 - i);
	board = fit_keys(&default_spec, keys, COUNT);
	EXPECT(audit_keys(board, keys, COUNT) == NULL);
	return board;
}

static void
expect_problem(Board *board, const char *words)
{
	const char *problem = audit_keys(board, keys, COUNT);

	EXPECT(problem != NULL && strstr(problem, words) != NULL);
	free(board);
}

static void
damaged_counters(void)
{
	Board *board = sound_board();

	counters_add(board_counts(board), 100, 1);
	counters_add(board_counts(board), 101, -1);
	expect_problem(board, "a bucket");

	board = sound_board();
	board_counts(board).totals[2]++;
	expect_problem(board, "a bucket");

	board = sound_board();
	counters_add(board_lows(board), 7, 1);
	counters_add(board_lows(board), 8, -1);
	expect_problem(board, "a low score");

	board = sound_board();
	board->cut_ties++;
	expect_problem(board, "ties");

	board = sound_board();
	board->entries++;
	expect_problem(board, "number of entries");
}

static void
changed_keys(void)
{
	Board *board = sound_board();

	keys[0]++;
	expect_problem(board, "wrong score");

	board = sound_board();
	keys[board_listed(board)]++;
	expect_problem(board, "lacks an entry");
}

static void
measured_errors(void)
{
	BoardKey *sorted = random_keys(&default_spec, SPIKED, COUNT);
	Board *board;
	BoardAudit *audit;
	Errors expected;
	double sum;
	double worst;

	sort_keys(sorted, COUNT);
	board = fit_keys(&default_spec, sorted, COUNT);
	expected = rank_errors(board, sorted, COUNT);
	audit = allocate(board_audit_size(board));
	board_audit_begin(audit, board);
	for (int i = 0; i < COUNT; i++)
		board_audit_keys(audit, &sorted[i], 1);
	EXPECT(board_audit_end(audit, &sum, &worst) == NULL);
	EXPECT(worst > 0 && fabs(worst - expected.worst) < 1e-12);
	EXPECT(fabs(sum / COUNT - expected.mean) < 1e-12);
	free(audit);
	free(board);
	free(sorted);
}

const Test audit_tests[] = {{"the audit finds damaged counters", damaged_counters},
							{"the audit finds changed keys", changed_keys},
							{"the audit measures errors", measured_errors},
							{NULL}};
