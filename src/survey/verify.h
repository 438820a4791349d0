/*-------------------------------------------------------------------------
 *
 * verify.h
 *	  Comparing a metric's boards with its table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_VERIFY_H
#define APPROX_RANK_VERIFY_H

#include "metric/metric.h"

typedef struct Verdict
{
	int64 entries;
	double error_sum; /* as fractions of the rank */
	double error_max;
	const char *problem; /* NULL if all is well */
} Verdict;

extern Verdict verify_metric(Metric *metric, CommandId command);

#endif
