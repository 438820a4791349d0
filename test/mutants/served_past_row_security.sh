# shellcheck shell=bash
# Row-level security is overlooked.
substitute src/planner/source.c 'table->securityQuals != NIL' 'false'
caught_by 'count, row-level security: the same rows' accelerate_random
