# shellcheck shell=bash
# An inner join passes for a left one.
substitute src/planner/unique.c 'join->jointype != JOIN_LEFT ||' ''
caught_by 'an inner join: the same rows' accelerate_random
