/*-------------------------------------------------------------------------
 *
 * tree_dense.c
 *	  Counting the different ranks in a dense tree.
 *
 * A node counts the ranks below it as if it were the whole tree.  A rank that spans
 * two neighbours is in both counts, so their parent notes that the second continues
 * it, and counts it once.  A change to a leaf therefore writes only the nodes on its
 * own path, even if a rank then begins in another leaf.  Nothing here allocates.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

/* Do two rows, of one leaf or of two, share a rank? */
static bool
rows_share_rank(const Tree *tree, const Leaf *left, int left_row, const Leaf *right, int right_row)
{
	BoardEntry a;
	BoardEntry b;

	if (leaf_value(left, left_row, COLUMN_KEY) != leaf_value(right, right_row, COLUMN_KEY))
		return false;
	leaf_read(left, left_row, 1, &a);
	leaf_read(right, right_row, 1, &b);
	return board_entry_same_rank(&a, &b, tree->rank_tie, tree->rank_bytes);
}

/* Does a row differ in a column from the row before it? */
static inline bool
column_changes(const Leaf *leaf, int row, LeafColumn column)
{
	return leaf_value(leaf, row, column) != leaf_value(leaf, row - 1, column);
}

/*
 * Returns how many ranks a leaf's first "rows" rows have.  Every look-up comes here, so
 * rows are unpacked only if their columns do not decide.  A leaf's NULL ties all have the
 * same bytes.
 */
static uint32
leaf_ranks(const Tree *tree, const Leaf *leaf, int rows)
{
	uint32 ranks = rows > 0;

	if (!tree->rank_tie)
	{
		for (int row = 1; row < rows; row++)
			ranks += column_changes(leaf, row, COLUMN_KEY);
		return ranks;
	}
	for (int row = 1; row < rows; row++)
		ranks += column_changes(leaf, row, COLUMN_TIE) || column_changes(leaf, row, COLUMN_KEY) ||
				 column_changes(leaf, row, COLUMN_TIE_IS_NULL) ||
				 (tree->rank_bytes > 0 && !rows_share_rank(tree, leaf, row - 1, leaf, row));
	return ranks;
}

/* Returns how many ranks there are below a node. */
static uint32
node_ranks(const Tree *tree, const Node *node)
{
	if (node->kind == NODE_LEAF)
		return leaf_ranks(tree, (const Leaf *) node, node->count);
	return ((const DenseInner *) node)->ranks[node->count - 1];
}

/* Returns how many different ranks a dense tree's first so many entries have. */
uint32
tree_ranks(const Tree *tree, uint32 entries)
{
	TreePath path;
	uint32 ranks = 0;

	Assert(tree->dense);
	if (entries == 0)
		return 0;
	tree_find_place(tree, entries - 1, &path);
	for (int depth = 0; depth < path.depth; depth++)
		ranks += dense_before((const DenseInner *) path.nodes[depth], path.positions[depth]);
	return ranks +
		   leaf_ranks(tree, (const Leaf *) path.nodes[path.depth], path.positions[path.depth] + 1);
}

/* Adds to the counts from a child on. */
static void
add_ranks(DenseInner *dense, int first, int amount)
{
	for (int child = first; amount != 0 && child < dense->inner.node.count; child++)
		dense->ranks[child] += (uint32) amount;
}

/* Returns the first or the last leaf below a node. */
static const Leaf *
outer_leaf(NodeRef ref, bool last)
{
	const Node *node = node_at(ref);

	while (node->kind == NODE_INNER)
		node = node_at(((const Inner *) node)->children[last ? node->count - 1 : 0]);
	return (const Leaf *) node;
}

/*
 * Looks again whether a child, if there is one, continues the last rank of the child
 * before it.  Returns how many ranks the node has gained by that.
 */
static int
check_border(const Tree *tree, DenseInner *dense, int child)
{
	const Leaf *left;
	const Leaf *right;
	bool continues;
	int gained;

	if (child == 0 || child == dense->inner.node.count)
		return 0;
	left = outer_leaf(dense->inner.children[child - 1], true);
	right = outer_leaf(dense->inner.children[child], false);
	continues = rows_share_rank(tree, left, left->node.count - 1, right, 0);
	gained = (int) dense->continues[child] - (int) continues;
	dense->continues[child] = continues;
	add_ranks(dense, child, gained);
	return gained;
}

/*
 * Counts "count" children of a writable node afresh, after entries have moved between
 * them.  The node's own total comes out as it was, so its ancestors stay right.
 */
void
dense_recount(const Tree *tree, Inner *inner, int first, int count)
{
	DenseInner *dense = (DenseInner *) inner;

	Assert(inner_is_dense(inner));
	for (int child = first; child < first + count; child++)
	{
		uint32 ranks = node_ranks(tree, node_at(inner->children[child]));

		add_ranks(dense, child, (int) (dense_before(dense, child) + ranks - dense->ranks[child]));
		check_border(tree, dense, child);
	}
}

/*
 * Tells the ancestors in a writable path that its leaf has gained so many ranks.
 * "at_border" says that its first or last row may be another one now.
 */
static void
count_in_ancestors(const Tree *tree, const TreePath *path, int gained, bool at_border)
{
	for (int depth = path->depth - 1; depth >= 0; depth--)
	{
		DenseInner *dense = (DenseInner *) path->nodes[depth];
		int child = path->positions[depth];

		add_ranks(dense, child, gained);
		if (at_border)
		{
			gained += check_border(tree, dense, child);
			gained += check_border(tree, dense, child + 1);
		}
	}
}

/* Counts the leaf at the end of a path, which its parent has taken in with no ranks. */
void
dense_leaf_appended(const Tree *tree, const TreePath *path)
{
	count_in_ancestors(tree, path, (int) node_ranks(tree, path->nodes[path->depth]), true);
}

/* Is the row at the end of a path the only one of its rank in its leaf? */
bool
dense_row_is_alone(const Tree *tree, const TreePath *path)
{
	const Leaf *leaf = (const Leaf *) path->nodes[path->depth];
	int row = path->positions[path->depth];

	if (row > 0 && rows_share_rank(tree, leaf, row - 1, leaf, row))
		return false;
	return row + 1 == leaf->node.count || !rows_share_rank(tree, leaf, row, leaf, row + 1);
}

/* Counts a row that came or went at the end of a path, and gave its leaf "amount" more ranks. */
void
dense_row_changed(const Tree *tree, const TreePath *path, int amount)
{
	int row = path->positions[path->depth];

	count_in_ancestors(tree, path, amount, row == 0 || row + 1 >= path->nodes[path->depth]->count);
}
