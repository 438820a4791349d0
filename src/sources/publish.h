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

/* How a transaction of publish_metric() ended */
typedef enum PublishEnd
{
	PUBLISH_COMMITTED,
	PUBLISH_DECLINED, /* it returned false */
	PUBLISH_FAILED	  /* with an error */
} PublishEnd;

extern bool publish_metric(MetricKey key, bool may_take_long);
extern void publish_note_end(MetricKey key, PublishEnd end);
extern bool publish_has_backlog(void);

#endif
