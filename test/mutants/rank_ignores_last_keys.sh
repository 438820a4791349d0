# shellcheck shell=bash
# A look-up ranks by the score and the second key, and not by those in front of the id.
substitute src/board/ranks.c 'Min(first.id.length, spec->rank_bytes)' '0'
caught_by 'reads after defining' 050_defining_query
