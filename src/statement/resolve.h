/*-------------------------------------------------------------------------
 *
 * resolve.h
 *	  What a metric's name stands for on this server.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESOLVE_H
#define APPROX_RANK_RESOLVE_H

#include "survey/all_boards.h"
#include "sources/source.h"

/* A table here, other servers' images, or both */
typedef struct ResolvedMetric
{
	const char *name;
	Metric *metric; /* NULL for a clone */
	bool standby;	/* the table's boards come from the primary's images, not from its log */
	Shape shape;
	LabelType label_type; /* of labels here: a clone knows an enum as text */

	int nsources;
	Source *sources; /* those that count and have an image */

	/* The names of the attached sources that have none; in resolve_metric()'s memory context */
	List *missing;
} ResolvedMetric;

/* Are the metric's rows in shards, and not in its table? */
static inline bool
resolved_is_sharded(const ResolvedMetric *resolved)
{
	return resolved->metric != NULL && resolved->metric->elsewhere;
}

extern List *resolve_all_names(void);
extern bool resolve_needs_images(const Metric *metric);
extern bool resolve_metric(const char *name, ResolvedMetric *resolved);
extern Problem resolved_problem(const ResolvedMetric *resolved);
extern const char *resolved_source_problem(const ResolvedMetric *resolved, const Source *source);
extern void resolved_check(const ResolvedMetric *resolved);
extern List *resolved_boards(const ResolvedMetric *resolved, CommandId command, TimestampTz *as_of);

#endif
