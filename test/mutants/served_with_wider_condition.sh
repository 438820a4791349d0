# shellcheck shell=bash
# A query is served although it also reads rows that are no entries.
substitute src/planner/proof.c 'foreach(cell, parts) if (!follows' 'foreach(cell, parts) if (false && !follows'
caught_by 'a wider condition: the same rows' accelerate_random
