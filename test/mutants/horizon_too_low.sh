# shellcheck shell=bash
# Dropping the oldest commits does not raise the horizon.
substitute src/shared/history.c 'history->dropped = chunk->horizon;' ''
caught_by 'the other boards stay with the first' 021_snapshots
