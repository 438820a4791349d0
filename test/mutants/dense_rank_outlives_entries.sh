# shellcheck shell=bash
# A rank is still counted after its last entry has gone.
substitute src/tree/tree_write.c 'rank_goes ? -1 : 0' 'rank_goes ? 0 : 0'
caught_by 'reads after commits' 050_defining_query
