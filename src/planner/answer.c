/*-------------------------------------------------------------------------
 *
 * answer.c
 *	  Answering a question from a board.
 *
 * A board knows exactly how many entries lie above each edge of its segments.  For any
 * other key, the entries between it and the nearer edge are counted along the index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "planner/accelerate.h"
#include "planner/answer.h"
#include "planner/tally.h"
#include "shared/registry.h"

/* Reading so many rows by an index is never much worse than any other plan. */
#define FEW_ROWS 10000

/* The query itself skips so many rows in the time that a closer start would take to find. */
#define CLOSE_ENOUGH 100

/* One question, while it is answered */
typedef struct Work
{
	Inquiry *inquiry;
	Access *access;
	const Shape *shape;
	const Board *board;
	Tally tally;
	KeyRange range; /* that the query's own bounds leave */
} Work;

/* Evaluate one of the question's expressions.  Return false if it is NULL. */
static bool
evaluate(Inquiry *inquiry, int column, Datum *value)
{
	bool is_null;

	*value = ExecEvalExpr(list_nth(inquiry->arguments, column - 1), inquiry->context, &is_null);
	return !is_null;
}

/* The same for a bigint that should not be negative.  NULL gives -1. */
static int64
evaluate_number(Inquiry *inquiry, int column)
{
	Datum value;

	return evaluate(inquiry, column, &value) ? DatumGetInt64(value) : -1;
}

/* The same for a board column's or a bound's value, counted from 0, with its base type. */
static bool
evaluate_value(Inquiry *inquiry, int number, Datum *value, Oid *type)
{
	*type = value_argument_type(exprType(list_nth(inquiry->row, ARGUMENT_BOARD + number - 1)));
	return evaluate(inquiry, ARGUMENT_BOARD + number, value) ||
		   fall_back(&inquiry->access, "It compares a column with NULL.", NULL);
}

/* Find the board that the query names, and the range that its bounds leave. */
static bool
open_board(Work *work)
{
	const Question *question = work->inquiry->question;
	const Definition *definition = &work->access->metric->definition;
	int nfields = definition->label_type.nfields;
	BoardId fields[MAX_BOARD_COLUMNS] = {0};
	LabelBuffer buffer;
	Datum value;
	Oid type;

	work->shape = &definition->shape;
	for (int i = 0; i < nfields; i++)
	{
		if (!evaluate_value(work->inquiry, i, &value, &type))
			return false;
		fields[i] = value_from_datum(type, value);
	}
	for (int i = 0; i < question->nbounds; i++)
	{
		if (!evaluate_value(work->inquiry, nfields + i, &value, &type))
			return false;
		if (!key_range_bound(&work->range, work->shape, question->bounds[i], type, value))
			return fall_back(work->access,
							 "It compares the score with an interval beyond 292,000 years.", NULL);
	}
	if (!access_open(work->access, nfields > 0
									   ? label_from_fields(&definition->label_type, fields, &buffer)
									   : (Label){0}))
		return false;

	work->board = work->access->local->board;
	work->tally = (Tally){.tables = work->access->tables,
						  .label = work->access->label,
						  .snapshot = work->access->estate->es_snapshot};
	for (int i = 0; i < question->nnot_null; i++)
		work->tally.ids_present |= question->not_null[i] == definition->columns[COLUMN_ID];
	return true;
}

static bool
require_index(Work *work)
{
	if (tally_is_indexed(&work->tally))
		return true;
	work->access->refusal = refusal_no_index(&work->access->metric->definition);
	return false;
}

/* Get the number of entries above a key. */
static bool
count_above(Work *work, BoardKey key, int64 *count)
{
	BoardSegment segment = board_segment_of(work->board, key);

	*count = segment.before;
	if (key == segment.ceiling)
		return true;
	if (!require_index(work))
		return false;
	if (board_better(work->board, key).estimate - segment.before <= segment.count / 2)
		*count +=
			tally_entries(&work->tally, (KeyRange){.ceiling = segment.ceiling, .floor = key + 1});
	else
		*count += segment.count -
				  tally_entries(&work->tally, (KeyRange){.ceiling = key, .floor = segment.floor});
	return true;
}

/* Get the number of entries in a range. */
static bool
count_range(Work *work, KeyRange range, int64 *count)
{
	int64 above;

	*count = 0;
	if (key_range_is_empty(range))
		return true;

	/* Inside one bucket, the range itself is the least to read. */
	if (range.floor > board_segment_of(work->board, range.ceiling).floor &&
		tally_is_indexed(&work->tally))
	{
		*count = tally_entries(&work->tally, range);
		return true;
	}
	*count = board_entries(work->board);
	if (!count_above(work, range.ceiling, &above) ||
		(range.floor > 0 && !count_above(work, range.floor - 1, count)))
		return false;
	*count -= above;
	return true;
}

/* Compare a board's count with the table's.  If they differ, report a fault and return false. */
static bool
agrees(Work *work, int64 of_board, int64 of_table)
{
	const Question *question = work->inquiry->question;
	SharedMetric *shared = of_board != of_table ? registry_lock(question->key) : NULL;

	if (of_board == of_table)
		return true;
	if (shared != NULL)
	{
		shared_condemn(shared, "approx_rank.accelerate = check found a wrong board");
		shared_unlock(shared);
	}
	access_release(work->access);
	ereport(WARNING, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("a board of metric \"%s\" does not agree with its table", question->metric),
			errdetail("The query is answered from the table, and the board will be rebuilt."),
			errhint("Look for writes that bypass the table's triggers."));
	return fall_back(work->access, "The board is wrong.", NULL);
}

/* Under "check", count the entries of a range in the table too. */
static bool
check_range(Work *work, KeyRange range, int64 of_board)
{
	return setting_accelerate != ACCELERATE_CHECK ||
		   agrees(work, of_board, tally_entries(&work->tally, range));
}

static bool
answer_count(Work *work, Answer *answer)
{
	if (!count_range(work, work->range, &answer->rows))
		return false;
	answer->rows += evaluate_number(work->inquiry, ARGUMENT_OTHERS);
	return setting_accelerate != ACCELERATE_CHECK ||
		   agrees(work, answer->rows, evaluate_number(work->inquiry, ANSWER_ROWS));
}

/* Have the query read a range, and skip so many entries of its own range above that. */
static bool
narrow_to(Work *work, KeyRange range, int64 skipped, Answer *answer)
{
	KeyRange above = {.ceiling = work->range.ceiling, .floor = range.ceiling + 1};

	answer->has_range = key_range_scores(range, work->shape, &answer->best, &answer->worst);
	answer->rows += skipped;
	if (work->inquiry->question->wants_dense && skipped > 0)
		answer->distinct = board_ahead_of_key(work->board, range.ceiling) -
						   board_ahead_of_key(work->board, work->range.ceiling);
	if (!answer->has_range)
		return fall_back(work->access, "The board has no score where the query's rows should be.",
						 NULL);
	return range.ceiling == PG_UINT64_MAX || check_range(work, above, skipped);
}

/* Have a query that has no rows to return read one score, which does not matter. */
static bool
narrow_to_nothing(Work *work, Answer *answer)
{
	answer->has_range = key_range_scores(ALL_KEYS, work->shape, &answer->best, &answer->worst);
	answer->worst = answer->best;
	return true;
}

/* Count the rows with no score before a page, or return false if it may have some of them. */
static bool
count_unscored(Work *work, int64 offset, int64 limit, int64 *before)
{
	bool first = work->inquiry->question->nulls_first;
	int64 count = first || limit > board_entries(work->board) - offset
					  ? evaluate_number(work->inquiry, ARGUMENT_OTHERS)
					  : 0;

	*before = count;
	return count < (first ? Max(offset, 1) : 1) ||
		   fall_back(work->access, "The page may have rows with no score.",
					 "Leave those out, or declare the score NOT NULL.");
}

/*
 * Return the worst key of a segment that the board estimates to have
 * at most so many entries above it.
 */
static BoardKey
estimate_key(const Board *board, BoardSegment segment, int64 above)
{
	while (segment.floor < segment.ceiling)
	{
		BoardKey middle = segment.floor + (segment.ceiling - segment.floor) / 2;

		if (board_better(board, middle).estimate <= above)
			segment.ceiling = middle;
		else
			segment.floor = middle + 1;
	}
	return segment.ceiling;
}

/*
 * Lower a segment's ceiling to a little above a place, as we pass over index entries far
 * faster than the query does over rows.  The margin covers most errors of the estimate.
 */
static void
approach(Work *work, BoardSegment *segment, int64 place)
{
	for (int64 margin = 1 + (int64) sqrt((double) segment->count);
		 place - margin > segment->before + CLOSE_ENOUGH; margin *= 8)
	{
		BoardKey key = estimate_key(work->board, *segment, place - margin);
		int64 above;

		if (count_above(work, key, &above) && above <= place)
		{
			segment->count -= above - segment->before;
			segment->before = above;
			segment->ceiling = key;
			return;
		}
	}
}

static bool
answer_page(Work *work, Answer *answer)
{
	int64 offset = evaluate_number(work->inquiry, ARGUMENT_PLACE);
	int64 limit = evaluate_number(work->inquiry, ARGUMENT_LIMIT);
	int64 last = board_entries(work->board) - 1;
	BoardSegment start;
	BoardSegment end;
	int64 top;
	int64 place;
	int64 length;

	if (offset < 0 || limit < 0)
		return fall_back(work->access, "Its LIMIT or OFFSET is NULL or negative.", NULL);
	if (!require_index(work) || !count_unscored(work, offset, limit, &answer->rows) ||
		!count_above(work, work->range.ceiling, &top))
		return false;
	if (last < 0)
		return check_range(work, ALL_KEYS, 0) && narrow_to_nothing(work, answer);

	/* A page past the end starts at the last segment, and skips all of it. */
	place = Min(top + Min(offset - answer->rows, last), last);
	start = board_segment_at(work->board, place);
	end = board_segment_at(work->board, Min(place + Min(Max(limit - 1, 0), last), last));
	approach(work, &start, place);
	length = end.before + end.count - start.before;
	if (length > Max(start.before - top, FEW_ROWS))
		return fall_back(work->access, "The page and its ties have more rows than it could skip.",
						 NULL);
	return check_range(work, (KeyRange){.ceiling = start.ceiling, .floor = end.floor}, length) &&
		   narrow_to(work, (KeyRange){.ceiling = start.ceiling, .floor = end.floor},
					 Max(start.before - top, 0), answer);
}

static bool
answer_player(Work *work, Answer *answer)
{
	ArrayIterator scores;
	KeyRange own = NO_KEYS;
	Datum value;
	bool is_null;
	int64 skipped = 0;

	(void) evaluate(work->inquiry, ARGUMENT_PLACE, &value);
	scores = array_create_iterator(DatumGetArrayTypeP(value), 0, NULL);
	while (array_iterate(scores, &value, &is_null))
	{
		BoardKey key = is_null ? 0 : score_to_key(work->shape, value);

		if (is_null || key_is_shared(work->shape, key) ||
			(!key_range_is_empty(own) && key != own.ceiling))
			return fall_back(work->access,
							 "The player has no score that the metric tells apart, or has several.",
							 NULL);
		own = (KeyRange){.ceiling = key, .floor = key};
	}
	if (key_range_is_empty(own))
		return narrow_to_nothing(work, answer);

	if (work->inquiry->question->reads_tie)
	{
		if (!require_index(work))
			return false;
		if (board_segment_of(work->board, own.ceiling).count >
			Max(board_entries(work->board) / 4, FEW_ROWS))
			return fall_back(work->access, "Over a quarter of the board has the player's score.",
							 NULL);
	}
	if (own.ceiling < work->range.ceiling &&
		!count_range(work, (KeyRange){.ceiling = work->range.ceiling, .floor = own.ceiling + 1},
					 &skipped))
		return false;
	answer->rows = evaluate_number(work->inquiry, ARGUMENT_OTHERS);
	return narrow_to(work, own, skipped, answer);
}

/* Fill in a zeroed answer, or return false if the query has to fall back. */
bool
answer_question(Inquiry *inquiry, Answer *answer)
{
	Work work = {.inquiry = inquiry, .access = &inquiry->access, .range = ALL_KEYS};

	if (!access_find_metric(work.access) || !open_board(&work))
		return false;
	switch (inquiry->question->kind)
	{
		case QUESTION_COUNT:
			return answer_count(&work, answer);
		case QUESTION_PAGE:
			return answer_page(&work, answer);
		case QUESTION_PLAYER:
			return answer_player(&work, answer);
	}
	pg_unreachable();
}

/* Return the answer of a query that falls back.  For a count, this runs the ordinary plan. */
Answer
answer_ordinary(Inquiry *inquiry)
{
	return (Answer){.rows = evaluate_number(inquiry, ANSWER_ROWS)};
}
