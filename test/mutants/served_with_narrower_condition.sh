# shellcheck shell=bash
# A query is served although it asks for only some of the entries.
substitute src/planner/proof.c 'foreach(cell, rest)' 'foreach(cell, NIL)'
caught_by 'a narrower condition: the same rows' accelerate_random
