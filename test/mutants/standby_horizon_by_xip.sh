# shellcheck shell=bash
# A standby's snapshot is taken to list its running transactions as a primary's does.
substitute src/shared/horizon.c 'if (snapshot->takenDuringRecovery)' 'if (false)'
caught_by 'a late commit that the history lacks is noticed' 160_following
