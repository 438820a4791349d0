# shellcheck shell=bash
# A standby's reader leaves the WAL to the launcher.
substitute src/statement/resolve.c 'return !follow_await();' 'return follow_obstacle() != NULL;'
caught_by 'with remote_apply, a player sees their own write' 160_following
