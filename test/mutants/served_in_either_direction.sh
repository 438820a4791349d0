# shellcheck shell=bash
# A page is narrowed whichever way it is ordered.
substitute src/planner/window.c '!sorts(first, definition->types[COLUMN_SCORE], ascending)' 'false'
caught_by 'another order: the same rows' accelerate_random
