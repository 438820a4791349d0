# shellcheck shell=bash
# A NOT NULL is trusted for a snapshot from before it.
substitute src/planner/constraint.c 'return !XidInMVCCSnapshot(xmin, snapshot);' 'return true;'
caught_by 'a NOT NULL that is newer than the snapshot is not trusted' accelerate_snapshots
