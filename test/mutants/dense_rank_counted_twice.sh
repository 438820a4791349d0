# shellcheck shell=bash
# A rank that goes on from one leaf into the next is counted in both.
substitute src/tree/tree_dense.c 'continues = rows_share_rank(tree, left, left->node.count - 1, right, 0);' \
	'continues = left == right;'
caught_by 'reads after defining' 050_defining_query
