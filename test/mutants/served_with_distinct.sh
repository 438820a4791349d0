# shellcheck shell=bash
# DISTINCT is overlooked.
substitute src/planner/source.c '|| is_distinct)' ')'
caught_by 'DISTINCT: the same rows' accelerate_random
