# shellcheck shell=bash
# A window function that needs the skipped rows is treated as a rank.
substitute src/planner/window.c 'if (function != F_RANK_ &&' 'if (false &&'
caught_by 'another window function: the same rows' accelerate_random
