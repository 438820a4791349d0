/*-------------------------------------------------------------------------
 *
 * evict.h
 *	  Making room in shared memory, by dropping what is missed least.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_EVICT_H
#define APPROX_RANK_EVICT_H

#include "shared/shared_metric.h"

/* None of these may be called with a metric's lock. */
extern bool evict_some(void);
extern bool evict_spare_for(Size size);
extern void evict_for(Size size);
extern bool evict_for_writer(SharedMetric *shared, Size size);

/* With that metric's boards lock, exclusive */
extern bool evict_spare_for_commit(SharedMetric *shared);

#endif
