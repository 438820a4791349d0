/*-------------------------------------------------------------------------
 *
 * scan_stats.h
 *	  Telling admins that reads scan the table, for lack of a shared board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCAN_STATS_H
#define APPROX_RANK_SCAN_STATS_H

#include "shared/shared_metric.h"

typedef enum ScanCause
{
	SCAN_NONE, /* nothing that an admin could help: the transaction's own changes */
	SCAN_NO_ROOM,
	SCAN_OVERTAKEN,
	SCAN_OLD_SNAPSHOT,
	SCAN_DETACHING
} ScanCause;

extern const char *scan_cause_name(ScanCause cause);
extern void scan_stats_note(MetricKey key, const char *metric, ScanCause cause);

#endif
