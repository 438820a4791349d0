# shellcheck shell=bash
# A commit that the snapshot does not see stays in the reader's copy.
substitute src/shared/history.c '&& XidInMVCCSnapshot(xid, snapshot))' '&& false)'
caught_by 'a late commit is undone' 021_snapshots
