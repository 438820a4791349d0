# shellcheck shell=bash
# A count's FILTER is ignored.
substitute src/planner/count.c '|| count->aggfilter != NULL' ''
caught_by 'another aggregate: the same rows' accelerate_random
