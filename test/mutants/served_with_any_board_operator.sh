# shellcheck shell=bash
# Any comparison of a board column passes for an equality.
substitute src/planner/match.c 'syntax_strategy(&comparison, type) != BTEqualStrategyNumber' 'syntax_strategy(&comparison, type) == InvalidStrategy'
caught_by 'several boards: the same rows' accelerate_random
