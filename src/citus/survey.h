/*-------------------------------------------------------------------------
 *
 * survey.h
 *	  Asking every shard about its whole part of a metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_SURVEY_H
#define APPROX_RANK_CITUS_SURVEY_H

#include "citus/transport.h"

/* These return lists of answered Errands. */
extern List *survey_shards(Metric *metric, QuestionKind kind);
extern List *survey_shards_for_view(Metric *metric, QuestionKind kind, const char **problem);
extern List *survey_replicas(Metric *metric, QuestionKind kind);

#endif
