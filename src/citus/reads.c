/*-------------------------------------------------------------------------
 *
 * reads.c
 *	  Choosing where a read of a distributed table's board is served from.
 *
 * A board in one shard on this node is an ordinary board of that shard's part.  Otherwise
 * ranks by score come from images, and all else from the shards.  Images are not exact,
 * so an exact board in one shard does without them, as does a shape that has none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "citus/images.h"
#include "citus/inquiry.h"
#include "citus/reads.h"
#include "statement/statement.h"

/* Return the board from a shard on this node, or NULL if that has no fitting part. */
static Ranking *
local_ranking(const StatementMetric *metric, const Shard *shard, Label label, ReadPurpose purpose)
{
	StatementMetric *part = statement_part(shard->part);

	if (part == NULL || !shape_equal(&part->resolved.shape, &metric->resolved.shape))
		return NULL;
	return statement_ranking(part, &label, purpose);
}

/*
 * As statement_ranking(), for a metric whose rows are in shards.  A read that has to ask
 * them locks the table first, so that it starts again if DDL has replaced the metric.
 */
Ranking *
shards_ranking(StatementMetric *metric, Label label, ReadPurpose purpose)
{
	const Shape *shape = &metric->resolved.shape;
	Metric *parent = metric->resolved.metric;
	Ranking *ranking = purpose == READ_RANKS ? statement_find_ranking(metric, label) : NULL;
	Distribution *distribution;
	Target target;
	bool whole;

	if (ranking != NULL)
		return ranking;
	if (purpose != READ_RANKS)
		transport_lock_table(parent->definition.relid);
	if (!metric->answered && metric_is_redefined(parent))
	{
		statement_forget(metric);
		return NULL;
	}
	metric->answered = true;
	distribution = distribution_of(parent);
	distribution_check_ranks(distribution);
	target = target_of_board(distribution, label);
	whole = distribution_keeps_boards_whole(distribution);
	if (whole && target.nshards == 1 && transport_reads_directly(target.shards) &&
		(ranking = local_ranking(metric, target.shards, label, purpose)) != NULL)
		return ranking;
	if (purpose == READ_RANKS && shape_has_image(shape) && !(whole && shape->spec.exact))
		return images_ranking(metric, label);
	ranking = ranking_create(metric, label, 0, CurrentMemoryContext);
	ranking->remote = ranking->asks = true;
	return ranking;
}

/* Get the standings of some scores on an exact board, and return its number of entries. */
int64
shards_standings(const Ranking *ranking, const SearchKey *keys, int count, Standing *standings)
{
	Question question = {.kind = ASK_BOUNDS, .nkeys = count, .keys = keys};
	int64 entries = 0;
	Errand *errands;
	Inquiry inquiry;
	int try = 0;

	do
	{
		inquiry = inquiry_begin(ranking->metric, ranking->label, try++);
		question.board = inquiry.board;
		errands = transport_errands(inquiry.target, &question);
	} while (!transport_send(inquiry.target, errands, inquiry.target.nshards, inquiry.try));

	for (int i = 0; i < count; i++)
		standings[i] = (Standing){.rank = 1};
	for (int shard = 0; shard < inquiry.target.nshards; shard++)
	{
		entries += pq_getmsgint64(&errands[shard].reply);
		for (int i = 0; i < count; i++)
		{
			standings[i].better += pq_getmsgint64(&errands[shard].reply);
			standings[i].rank += pq_getmsgint64(&errands[shard].reply) - 1;
		}
	}
	return entries;
}

/* Return the ranking that gives the estimates of a ranking that asks, or NULL if it is exact. */
const Ranking *
shards_estimates(const Ranking *ranking)
{
	return ranking->shape->spec.exact ? NULL : images_ranking(ranking->metric, ranking->label);
}
