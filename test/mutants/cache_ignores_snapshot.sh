# shellcheck shell=bash
# A quiet metric's cached board serves any snapshot, even one that is older than the copy.
substitute src/read/read.c 'horizon_is_seen(&cached->origin.shared.commits, viewpoint->snapshot, NIL)' 'true'
substitute src/read/read.c 'cached != NULL && was_used_lately(cached) &&' 'cached != NULL &&'
caught_by 'a cursor has the state of its DECLARE, not that of the cached boards' 021_snapshots
