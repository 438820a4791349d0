# shellcheck shell=bash
# A volatile function is not called for the skipped rows.
substitute src/planner/source.c 'contain_volatile_functions(node) ||' ''
caught_by 'a volatile function: the same rows' accelerate_random
