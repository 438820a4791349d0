# shellcheck shell=bash
# A standby goes on behind lost WAL as if it had read it.
substitute src/wal/follow.c 'lose_changes(FOLLOW_LOST_WAL);' ''
caught_by 'after WAL is lost, a standby has every commit' 163_following_faults
