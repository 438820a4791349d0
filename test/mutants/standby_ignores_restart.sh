# shellcheck shell=bash
# A marker outlasts the primary's restart.
substitute src/wal/follow.c 'set_state(FOLLOW_RESTARTED);' ';'
caught_by 'a primary that restarts with the setting off is not followed' 161_following_restarts
