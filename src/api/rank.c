/*-------------------------------------------------------------------------
 *
 * rank.c
 *	  approx_rank(), and the other reads that give one answer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/call_cache.h"
#include "api/rows.h"
#include "statement/pages.h"

PG_FUNCTION_INFO_V1(approx_rank_v1);
PG_FUNCTION_INFO_V1(approx_rank_detail_v1);
PG_FUNCTION_INFO_V1(approx_rank_count_v1);
PG_FUNCTION_INFO_V1(approx_rank_score_at_v1);
PG_FUNCTION_INFO_V1(approx_rank_of_v1);
PG_FUNCTION_INFO_V1(approx_rank_place_v1);

static inline SearchKey
score_argument(const CallCache *call, const Shape *shape, Datum score)
{
	if (score_is_integer(shape) && (call->value_type == INT8OID || call->value_type == INT4OID))
		return (SearchKey){board_key_from_int(call->value_type == INT8OID ? DatumGetInt64(score)
																		  : DatumGetInt32(score),
											  shape->spec.ascending),
						   false};
	return score_search_key(shape, call->value_type, score);
}

/* After a statement's first call for a board, this takes no lock and allocates nothing. */
Datum
approx_rank_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = fcinfo->flinfo->fn_extra;
	const Ranking *ranking;

	if (unlikely(call == NULL || call->fixed == NULL || !statement_is_current(&call->stamp)))
		call = call_open(fcinfo);
	if (unlikely(PG_ARGISNULL(1)))
		PG_RETURN_NULL();
	ranking = likely(call->fixed != NULL) ? call->fixed : call_ranking(call, fcinfo, READ_RANKS);
	if (unlikely(ranking == NULL))
		PG_RETURN_NULL();
	PG_RETURN_INT64(
		ranking_rank(ranking, score_argument(call, ranking->shape, PG_GETARG_DATUM(1))));
}

Datum
approx_rank_detail_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	const Ranking *ranking = PG_ARGISNULL(1) ? NULL : call_ranking(call, fcinfo, READ_RANKS);
	ResultRow row = {0};
	SearchKey search;
	BoardBounds better;
	BoardBounds ahead;

	if (ranking == NULL)
		PG_RETURN_NULL();
	search = score_argument(call, ranking->shape, PG_GETARG_DATUM(1));
	ahead = better = ranking_bounds(ranking, search);

	/* The percentage is one of entries, also where ranks are dense. */
	if (ranking->shape->spec.dense)
		ahead.estimate = ahead.least = ahead.most = ranking_rank(ranking, search) - 1;
	row_add(&row, Int64GetDatum(ahead.estimate + 1));
	row_add(&row, Int64GetDatum(ahead.least + 1));
	row_add(&row, Int64GetDatum(ahead.most + 1));
	row_add(&row, Int64GetDatum(ranking->entries));
	row_add_if(
		&row, ranking->entries > 0,
		Float8GetDatum(Min(
			100.0 * (double) (better.estimate + 1) / (double) Max(ranking->entries, 1), 100.0)));
	row_add(&row, TimestampTzGetDatum(ranking->as_of));
	return row_return(fcinfo, &row);
}

Datum
approx_rank_count_v1(PG_FUNCTION_ARGS)
{
	const Ranking *ranking = call_ranking(call_open(fcinfo), fcinfo, READ_RANKS);

	if (ranking == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(ranking->entries);
}

Datum
approx_rank_score_at_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	const Ranking *ranking;
	int64 place;

	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	place = argument_in_range(PG_GETARG_INT64(1), "rank", 1, PG_INT64_MAX);
	ranking = call_ranking(call, fcinfo, READ_RANKS);
	if (ranking == NULL || place > ranking->entries)
		PG_RETURN_NULL();
	return score_from_key(ranking->shape, ranking_key_at(ranking, place));
}

Datum
approx_rank_of_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	Ranking *ranking = PG_ARGISNULL(1) ? NULL : call_ranking(call, fcinfo, READ_BY_ID);
	BoardEntry entry;
	BoardId id;

	if (ranking == NULL || !call_id(call, fcinfo, &id) || !pages_find_entry(ranking, id, &entry))
		PG_RETURN_NULL();
	PG_RETURN_INT64(ranking_rank_of(ranking, &entry));
}

Datum
approx_rank_place_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	Ranking *ranking = PG_ARGISNULL(1) ? NULL : call_ranking(call, fcinfo, READ_PLACES);
	Window window;
	BoardId id;

	if (ranking == NULL || !call_id(call, fcinfo, &id) ||
		!pages_around(ranking, id, (Span){.counted = true}, &window))
		PG_RETURN_NULL();
	PG_RETURN_INT64(window.before + 1);
}
