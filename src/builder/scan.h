/*-------------------------------------------------------------------------
 *
 * scan.h
 *	  Locking a metric's tables, and reading their entries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCAN_H
#define APPROX_RANK_SCAN_H

#include "utils/snapshot.h"

#include "builder/collector.h"
#include "metric/metric.h"

/* If set, called now and then during a scan. */
extern void (*scan_poll_hook)(void);

/* Lock before taking the snapshot: an older one sees a rewritten table empty. */
extern Metric *scan_lock(Metric *metric, bool wait);
extern void scan_unlock(const Metric *metric);

extern Collector *scan_entries(const Metric *metric, Snapshot snapshot, pg_atomic_uint64 *progress);
extern Collector *scan_best_entries(const Metric *metric, Snapshot snapshot, BoardKey *cutoff);

#endif
