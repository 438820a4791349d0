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
#include "citus/reads.h"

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

/* Return a score's rank from the shards.  It is apart so as not to slow the usual path. */
static pg_noinline Datum
ask_for_rank(const CallCache *call, const Ranking *ranking, Datum score)
{
	SearchKey search = score_argument(call, ranking->shape, score);
	Standing standing;

	(void) shards_standings(ranking, &search, 1, &standing);
	return Int64GetDatum(standing.rank);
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
	ranking = call->fixed;
	if (unlikely(ranking == NULL))
	{
		ranking = call_ranking(call, fcinfo, READ_RANKS);
		if (ranking == NULL)
			PG_RETURN_NULL();
		if (unlikely(ranking->asks))
			return ask_for_rank(call, ranking, PG_GETARG_DATUM(1));
	}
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
	int64 entries;

	if (ranking == NULL)
		PG_RETURN_NULL();
	search = score_argument(call, ranking->shape, PG_GETARG_DATUM(1));
	entries = ranking->entries;
	if (ranking->asks)
	{
		Standing standing;

		entries = shards_standings(ranking, &search, 1, &standing);
		better.estimate = standing.better;
		ahead.estimate = ahead.least = ahead.most = standing.rank - 1;
	}
	else
		ahead = better = ranking_bounds(ranking, search);

	/* The percentage is one of entries, also where ranks are dense. */
	if (ranking->shape->spec.dense && !ranking->asks)
		ahead.estimate = ahead.least = ahead.most = ranking_rank(ranking, search) - 1;
	row_add(&row, Int64GetDatum(ahead.estimate + 1));
	row_add(&row, Int64GetDatum(ahead.least + 1));
	row_add(&row, Int64GetDatum(ahead.most + 1));
	row_add(&row, Int64GetDatum(entries));
	row_add_if(&row, entries > 0,
			   Float8GetDatum(
				   Min(100.0 * (double) (better.estimate + 1) / (double) Max(entries, 1), 100.0)));
	row_add(&row, TimestampTzGetDatum(ranking->as_of));
	return row_return(fcinfo, &row);
}

Datum
approx_rank_count_v1(PG_FUNCTION_ARGS)
{
	const Ranking *ranking = call_ranking(call_open(fcinfo), fcinfo, READ_RANKS);

	if (ranking == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(ranking->asks ? shards_standings(ranking, NULL, 0, NULL) : ranking->entries);
}

Datum
approx_rank_score_at_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	const Ranking *ranking;
	BoardKey key;
	int64 place;

	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	place = argument_in_range(PG_GETARG_INT64(1), "rank", 1, PG_INT64_MAX);
	ranking = call_ranking(call, fcinfo, READ_RANKS);
	if (ranking == NULL || !reads_key_at(ranking, place, &key))
		PG_RETURN_NULL();
	return score_from_key(ranking->shape, key);
}

Datum
approx_rank_of_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	Ranking *ranking = PG_ARGISNULL(1) ? NULL : call_ranking(call, fcinfo, READ_BY_ID);
	int64 rank;
	BoardId id;

	if (ranking == NULL || !call_id(call, fcinfo, &id) || !reads_rank_of(ranking, id, &rank))
		PG_RETURN_NULL();
	PG_RETURN_INT64(rank);
}

Datum
approx_rank_place_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	Ranking *ranking = PG_ARGISNULL(1) ? NULL : call_ranking(call, fcinfo, READ_PLACES);
	Window window;
	BoardId id;

	if (ranking == NULL || !call_id(call, fcinfo, &id) ||
		!reads_around(ranking, id, (Span){.counted = true}, &window))
		PG_RETURN_NULL();
	PG_RETURN_INT64(window.before + 1);
}
