# shellcheck shell=bash
# A board is evicted, and the directory still claims to have every board.
substitute src/shared/apply.c 'lose_completeness(directory); if (node_is_in(node, LIST_UNPUBLISHED))' \
	'if (node_is_in(node, LIST_UNPUBLISHED))'
caught_by 'an evicted board is not taken for an empty one' loading_protocol
