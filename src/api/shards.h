/*-------------------------------------------------------------------------
 *
 * shards.h
 *	  The shards' side of the functions and views that concern a whole metric.
 *
 * Each of these is next to the code that reads its reply, and adds up the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_API_SHARDS_H
#define APPROX_RANK_API_SHARDS_H

#include "lib/stringinfo.h"

#include "statement/resolve.h"

extern void metrics_reply(const ResolvedMetric *part, StringInfo reply);
extern void boards_reply(const ResolvedMetric *part, StringInfo reply);
extern void status_reply(const ResolvedMetric *part, StringInfo reply);
extern void operate_reply_verify(Metric *part, StringInfo reply);
extern void operate_rebuild(Metric *metric);

#endif
