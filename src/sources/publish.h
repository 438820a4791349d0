/*-------------------------------------------------------------------------
 *
 * publish.h
 *	  Writing this server's boards to approx_rank_images.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PUBLISH_H
#define APPROX_RANK_PUBLISH_H

#include "shared/shared_metric.h"

/* In a transaction of their own */
extern bool publish_metric(MetricKey key);
extern void publish_withdraw_dropped(void);

/* After the commit, if publish_metric() returned true */
extern void publish_confirm(MetricKey key);

#endif
