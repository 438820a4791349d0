# shellcheck shell=bash
# A standby does not list the transactions that a marker names.
substitute src/wal/follow.c 'i < marker->nrunning' 'false'
caught_by 'a transaction that was prepared before' 161_following_restarts
