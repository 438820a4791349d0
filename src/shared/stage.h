/*-------------------------------------------------------------------------
 *
 * stage.h
 *	  Putting a committing transaction's changes in a metric's queue.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_STAGE_H
#define APPROX_RANK_STAGE_H

#include "shared/shared_metric.h"

extern bool stage_batch_of(FullTransactionId xid, int process, MetricKey key, const char *changes,
						   Size length);
extern void stage_batch(MetricKey key, const char *changes, Size length);

#endif
