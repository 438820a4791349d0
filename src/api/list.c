/*-------------------------------------------------------------------------
 *
 * list.c
 *	  approx_rank_top() and approx_rank_around().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "api/arguments.h"
#include "api/call_cache.h"
#include "api/rows.h"
#include "read/neighbours.h"

#define MAX_EACH_SIDE BOARD_MAX_TOP_SIZE

PG_FUNCTION_INFO_V1(approx_rank_top_v1);
PG_FUNCTION_INFO_V1(approx_rank_around_v1);

static void
put_entry(FunctionCallInfo fcinfo, const Shape *shape, int64 rank, const BoardEntry *entry)
{
	ResultRow row;

	row.count = 0;
	row_add(&row, Int64GetDatum(rank));
	row_add(&row, PointerGetDatum(value_to_text(shape->id_type, entry->id)));
	row_add(&row, score_from_key(shape, entry->key));
	rows_put(fcinfo, &row);
}

static void
put_ranked_entry(FunctionCallInfo fcinfo, const Ranking *ranking, const BoardEntry *entry)
{
	put_entry(fcinfo, ranking->shape, 1 + ranking_better(ranking, entry->key), entry);
}

static int64
count_argument(FunctionCallInfo fcinfo, int number, const char *name, int64 most)
{
	argument_require(fcinfo, number, name);
	return argument_in_range(PG_GETARG_INT64(number), name, 0, most);
}

Datum
approx_rank_top_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	const ResolvedMetric *resolved = &call->reading->resolved;
	int64 wanted = count_argument(fcinfo, 1, "n", PG_INT64_MAX);
	int64 skip = count_argument(fcinfo, 2, "skip", PG_INT64_MAX);
	const BoardEntry *entries;
	int64 rank = 1;
	int count;

	if (wanted > resolved->shape.spec.top_size - skip)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("skip + n is more than the top_size of metric \"%s\"", resolved->name),
			errhint(
				"Ask for at most the first %d entries, or track the metric with a larger top_size.",
				resolved->shape.spec.top_size));
	entries = ranking_list(call_ranking(call, fcinfo), (int) (skip + wanted), &count);
	rows_begin(fcinfo);
	for (int place = 0; place < count; place++)
	{
		if (place > 0 && entries[place].key != entries[place - 1].key)
			rank = place + 1;
		if (place >= skip)
			put_entry(fcinfo, &resolved->shape, rank, &entries[place]);
	}
	return (Datum) 0;
}

static int
find_id(const BoardEntry *entries, int count, BoardId id)
{
	for (int place = 0; place < count; place++)
		if (entries[place].id.number == id.number &&
			label_equal((Label){entries[place].id.bytes, entries[place].id.length},
						(Label){id.bytes, id.length}))
			return place;
	return -1;
}

/*
 * False if the table has to answer.  Its rows would leave out other servers'
 * entries, so with those an entry in the list gets what the list has.
 */
static bool
put_listed_neighbours(FunctionCallInfo fcinfo, const ResolvedMetric *resolved,
					  const Ranking *ranking, BoardId id, int each_side)
{
	int count;
	const BoardEntry *entries =
		ranking_list(ranking, board_list_capacity(&resolved->shape.spec), &count);
	int place = find_id(entries, count, id);

	if (place < 0)
		return count == ranking->entries;
	if (place + each_side >= count && count < ranking->entries && resolved->metric != NULL &&
		ranking->nparts == 1)
		return false;
	for (int i = Max(place - each_side, 0); i <= Min(place + each_side, count - 1); i++)
		put_ranked_entry(fcinfo, ranking, &entries[i]);
	return true;
}

Datum
approx_rank_around_v1(PG_FUNCTION_ARGS)
{
	CallCache *call = call_open(fcinfo);
	const ResolvedMetric *resolved = &call->reading->resolved;
	int each_side = (int) count_argument(fcinfo, 2, "n", MAX_EACH_SIDE);
	const Ranking *ranking = call_ranking(call, fcinfo);
	LabelBuffer buffer;
	Label label;
	BoardId id;
	List *entries;
	ListCell *cell;

	rows_begin(fcinfo);
	if (PG_ARGISNULL(1) ||
		!value_from_argument(resolved->shape.id_type, InvalidOid, call->value_type,
							 PG_GETARG_DATUM(1), &id) ||
		put_listed_neighbours(fcinfo, resolved, ranking, id, each_side))
		return (Datum) 0;
	if (resolved->metric == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("metric \"%s\" is a clone, and that id is not in its top list", resolved->name),
			errhint("Ask a server that has the table."));

	call_label(call, fcinfo, &buffer, &label);
	entries = neighbours_find(resolved->metric, label, id, each_side);
	foreach(cell, entries)
		put_ranked_entry(fcinfo, ranking, lfirst(cell));
	return (Datum) 0;
}
