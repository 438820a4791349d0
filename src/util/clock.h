/*-------------------------------------------------------------------------
 *
 * clock.h
 *	  Comparing times from a clock that can be set back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CLOCK_H
#define APPROX_RANK_CLOCK_H

#include "datatype/timestamp.h"

/* Is "now" less than "span" after "since"?  Not if the clock was set back. */
static inline bool
clock_within(TimestampTz since, int64 span, TimestampTz now)
{
	return now >= since && now - since < span;
}

#endif
