/*-------------------------------------------------------------------------
 *
 * log.h
 *	  Writing a primary's changes to the WAL.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOG_H
#define APPROX_RANK_LOG_H

#include "shared/shared_metric.h"

extern bool log_is_on(void);

/* These do nothing unless it is. */
extern void log_batch(MetricKey key, const char *changes, Size length);
extern void log_unqueued(MetricKey key);
extern void log_stale(MetricKey key);
extern void log_rebuild(MetricKey key);

/* For the launcher, in a transaction with a snapshot */
extern void log_attend(void);

#endif
