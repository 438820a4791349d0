/*-------------------------------------------------------------------------
 *
 * list.c
 *	  The reads that give entries: the top, pages, and an entry's neighbours.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "api/arguments.h"
#include "api/call_cache.h"
#include "api/page_text.h"
#include "api/rows.h"
#include "api/top_rows.h"
#include "citus/reads.h"

#define MAX_ROWS 100000

/* The default of approx_rank_top()'s "n" */
#define DEFAULT_TOP_ROWS 100

/* Rows further down a list are seldom read twice, so they are not kept. */
#define MAX_KEPT_PLACE 200

PG_FUNCTION_INFO_V1(approx_rank_top_v1);
PG_FUNCTION_INFO_V1(approx_rank_around_v1);
PG_FUNCTION_INFO_V1(approx_rank_page_v1);
PG_FUNCTION_INFO_V1(approx_rank_page_json_v1);
PG_FUNCTION_INFO_V1(approx_rank_page_around_v1);

/* Return a row of rank, id and score, led by the place unless that is zero. */
static void
put_entry(FunctionCallInfo fcinfo, const Shape *shape, int64 place, int64 rank, BoardId id,
		  BoardKey key)
{
	ResultRow row;

	row.count = 0;
	if (place > 0)
		row_add(&row, Int64GetDatum(place));
	row_add(&row, Int64GetDatum(rank));
	row_add(&row, PointerGetDatum(value_to_text(shape->id_type, id)));
	row_add(&row, score_from_key(shape, key));
	rows_put(fcinfo, &row);
}

/* Return a window's entries, with their exact ranks. */
static void
put_window(FunctionCallInfo fcinfo, const Shape *shape, const Window *window, bool with_places)
{
	int64 rank = 0;

	for (int64 i = 0; i < window->count; i++)
	{
		const BoardEntry *entry = &window->entries[i];
		BoardId id = entry_id(shape, entry);
		int64 place = window->before + i + 1;
		int64 shown_place = with_places ? place : 0;

		rank = pages_rank_at(shape, window, i, rank);
		if (place > MAX_KEPT_PLACE ||
			!top_rows_put(fcinfo, shape, shown_place, rank, id, entry->key))
			put_entry(fcinfo, shape, shown_place, rank, id, entry->key);
	}
}

static int64
count_argument(FunctionCallInfo fcinfo, int number, const char *name, int64 least, int64 most)
{
	argument_require(fcinfo, number, name);
	return argument_in_range(PG_GETARG_INT64(number), name, least, most);
}

/* Return how many rows approx_rank_top() is to give, or raise an error if its list has too few. */
static int64
top_rows(const ResolvedMetric *resolved, int64 wanted, int64 skip)
{
	int top_size = resolved->shape.spec.top_size;

	if (resolved->shape.spec.exact || wanted <= top_size - skip)
		return wanted;
	if (wanted == DEFAULT_TOP_ROWS && top_size < DEFAULT_TOP_ROWS && skip < top_size)
		return top_size - skip;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("skip + n is more than the top_size of metric \"%s\"", resolved->name),
			errhint("Ask for at most the first %d entries, or use approx_rank_page().", top_size));
}

/* Return up to "count" of the top's rows, and say how many there were. */
static int64
put_top(FunctionCallInfo fcinfo, Ranking *ranking, int64 skip, int count)
{
	Window window = reads_page(ranking, skip, count, false);

	put_window(fcinfo, ranking->shape, &window, false);
	return window.count;
}

/* The same in steps, so that all of an exact board takes no more memory than one step. */
static void
put_long_top(FunctionCallInfo fcinfo, Ranking *ranking, int64 skip, int64 left)
{
	MemoryContext step =
		AllocSetContextCreate(CurrentMemoryContext, "approx_rank top", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(step);

	while (left > 0 && put_top(fcinfo, ranking, skip, (int) Min(left, MAX_ROWS)) == MAX_ROWS)
	{
		MemoryContextReset(step);
		left -= MAX_ROWS;
		skip += MAX_ROWS;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(step);
}

Datum
approx_rank_top_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	int64 skip = count_argument(fcinfo, 2, "skip", 0, PG_INT64_MAX);
	int64 left = count_argument(fcinfo, 1, "n", 0, PG_INT64_MAX);
	Ranking *ranking = call_ranking(call, fcinfo, READ_RANKS);

	left = top_rows(&call->metric->resolved, left, skip);
	rows_begin(fcinfo);
	if (ranking != NULL && left > MAX_ROWS)
		put_long_top(fcinfo, ranking, skip, left);
	else if (ranking != NULL)
		put_top(fcinfo, ranking, skip, (int) left);
	return (Datum) 0;
}

/* The ranks are those of approx_rank(), so that no entry has to be counted. */
Datum
approx_rank_around_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	int each_side = (int) count_argument(fcinfo, 2, "n", 0, MAX_ROWS);
	Ranking *ranking = call_ranking(call, fcinfo, READ_BY_ID);
	const Ranking *estimates;
	Window window;
	BoardId id;

	rows_begin(fcinfo);
	if (ranking == NULL || !call_id(call, fcinfo, &id) ||
		!reads_around(ranking, id, (Span){each_side, each_side}, &window))
		return (Datum) 0;
	estimates = ranking->asks ? shards_estimates(ranking) : ranking;
	if (estimates == NULL)
	{
		put_window(fcinfo, ranking->shape, &window, false);
		return (Datum) 0;
	}
	for (const BoardEntry *entry = window.entries; entry < window.entries + window.count; entry++)
		put_entry(fcinfo, ranking->shape, 0, ranking_rank_of(estimates, entry),
				  entry_id(ranking->shape, entry), entry->key);
	return (Datum) 0;
}

Datum
approx_rank_page_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	int count = (int) count_argument(fcinfo, 1, "n", 0, MAX_ROWS);
	int64 from_place = count_argument(fcinfo, 2, "from_place", 1, PG_INT64_MAX);
	Ranking *ranking = call_ranking(call, fcinfo, READ_PLACES);
	Window window;

	rows_begin(fcinfo);
	if (ranking == NULL)
		return (Datum) 0;
	window = reads_page(ranking, from_place - 1, count, true);
	put_window(fcinfo, ranking->shape, &window, true);
	return (Datum) 0;
}

/* Return approx_rank_page() as one value.  That shows the same, so it needs the same right. */
Datum
approx_rank_page_json_v1(PG_FUNCTION_ARGS)
{
	int count = (int) count_argument(fcinfo, 1, "n", 0, MAX_ROWS);
	int64 from_place = count_argument(fcinfo, 2, "from_place", 1, PG_INT64_MAX);
	Ranking *ranking;
	Window window;

	argument_require_execute(fcinfo, "approx_rank_page", PG_NARGS());
	ranking = call_ranking(call_open(fcinfo), fcinfo, READ_PLACES);
	if (ranking == NULL)
		PG_RETURN_TEXT_P(page_text(NULL, &(Window){0}));
	window = reads_page(ranking, from_place - 1, count, true);
	PG_RETURN_TEXT_P(page_text(ranking->shape, &window));
}

Datum
approx_rank_page_around_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	int count = (int) count_argument(fcinfo, 2, "n", 0, MAX_ROWS);
	Ranking *ranking = call_ranking(call, fcinfo, READ_PLACES);
	Window window;
	BoardId id;

	rows_begin(fcinfo);
	if (ranking != NULL && count > 0 && call_id(call, fcinfo, &id) &&
		reads_around(ranking, id,
					 (Span){(count - 1) / 2, count / 2, .fills = true, .counted = true}, &window))
		put_window(fcinfo, ranking->shape, &window, true);
	return (Datum) 0;
}
