# shellcheck shell=bash
# Dropping the oldest commits does not raise the horizon.
substitute src/shared/history.c 'history->dropped = chunk->horizon;' ''
caught_by 'a dropped commit is noticed' 021_snapshots
