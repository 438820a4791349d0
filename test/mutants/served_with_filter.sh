# shellcheck shell=bash
# A count's FILTER is ignored.
substitute src/planner/count.c '|| call->aggfilter != NULL' ''
caught_by 'another aggregate: the same rows' accelerate_random
