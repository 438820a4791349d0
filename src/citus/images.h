/*-------------------------------------------------------------------------
 *
 * images.h
 *	  A statement's estimates for a board, from the images of its shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_IMAGES_H
#define APPROX_RANK_CITUS_IMAGES_H

#include "citus/message.h"
#include "statement/ranking.h"

/* A shard's reply to a question for its image */
typedef struct ShardImage
{
	int64 shard;
	bool changed; /* if not, the rest is zero */
	uint64 token;
	const Board *board; /* NULL if it is empty */
} ShardImage;

extern ShardImage images_read_reply(const Metric *metric, Errand *errand);
extern Ranking *images_ranking(StatementMetric *metric, Label label);
extern LocalBoard *images_board(const Ranking *ranking, int64 shard, int likely_index);

#endif
