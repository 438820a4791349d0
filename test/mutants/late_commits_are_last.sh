# shellcheck shell=bash
# The search for late commits stops at the first one that the snapshot sees.
substitute src/shared/history.c 'if (snapshot_is_after(snapshot, commit->completed))' \
	'if (!XidInMVCCSnapshot(xid, snapshot))'
caught_by 'a late commit that is not the last is undone' 021_snapshots
