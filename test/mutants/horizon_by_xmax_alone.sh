# shellcheck shell=bash
# A horizon before the snapshot's xmax is enough, whatever was running then.
substitute src/shared/horizon.c 'i < count' 'false'
caught_by 'a large commit with an old xid is noticed' 021_snapshots
