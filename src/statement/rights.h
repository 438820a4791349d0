/*-------------------------------------------------------------------------
 *
 * rights.h
 *	  What the current user may do with a metric.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RIGHTS_H
#define APPROX_RANK_RIGHTS_H

#include "statement/resolve.h"

extern bool rights_may_read(const ResolvedMetric *resolved);
extern bool rights_may_read_images(void);
extern bool rights_may_monitor(const ResolvedMetric *resolved);
extern bool rights_may_remove_images(void);
extern void rights_check_name(const char *metric, Oid relid);
extern void rights_check_read(const ResolvedMetric *resolved);
extern void rights_check_owner(Oid relid);
extern void rights_check_whole_table(Metric *metric);

#endif
