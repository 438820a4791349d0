/*-------------------------------------------------------------------------
 *
 * parts.h
 *	  Metrics on the shards of a table whose rows are spread over several.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_METRIC_PARTS_H
#define APPROX_RANK_METRIC_PARTS_H

/* Set at server start.  While it is false, no trigger belongs to a part. */
extern bool parts_enabled;

extern int64 part_number(const char *name);
extern char *part_name(const char *metric, int64 number);
extern bool part_is_name(const char *name);
extern const char *part_trigger_metric(const char *argument, const char *trigger, Oid relid);

#endif
