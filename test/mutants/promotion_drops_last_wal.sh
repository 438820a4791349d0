# shellcheck shell=bash
# A promoted server does not read the last of the WAL.
substitute src/wal/follow.c '&& follower->position < replayed.end)' '&& false)'
caught_by 'the first read after promotion scans nothing' 162_failover
