# shellcheck shell=bash
# A board serves while the log lags the rows of a write.
substitute src/planner/access.c 'if (log_may_lag(table->relid, snapshot))' 'if (log_may_lag(table->relid, snapshot) && false)'
caught_by 'count, a trigger of the table: the same rows' accelerate_random
