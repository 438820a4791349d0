# shellcheck shell=bash
# An OR passes for a tie, whatever its other arms are.
substitute src/planner/match.c 'if (list_length(ties) != list_length(clause->args) - 1)' 'if (ties == NIL)'
caught_by 'an OR that is no tie: the same rows' accelerate_random
