# shellcheck shell=bash
# A SERIALIZABLE transaction skips rows, and so misses its conflicts.
substitute src/planner/access.c 'if (IsolationIsSerializable())' 'if (false)'
caught_by 'SERIALIZABLE still finds a write skew' accelerate_snapshots
