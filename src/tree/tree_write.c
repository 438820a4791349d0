/*-------------------------------------------------------------------------
 *
 * tree_write.c
 *	  Inserting into a tree and removing from it.
 *
 * A change first reshapes the tree, a step at a time, until the path to its leaf
 * is writable and the leaf can gain or lose a row.  After a step that moves
 * entries between nodes it searches again; such steps are rare.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

/* How many children a bulk load leaves in an inner node. */
#define INNER_LOADED 50

/* One child of an inner node, unpacked. */
typedef struct Branch
{
	NodeRef child;
	uint32 entries;
	Fence fence;

	/* Only in a dense tree; see DenseInner. */
	uint32 ranks;
	bool continues;
} Branch;

/* Unpacks one child of a node. */
static Branch
branch_at(const Inner *inner, int child)
{
	Branch branch = {.child = inner->children[child],
					 .entries = inner->ends[child] - inner_before(inner, child),
					 .fence = {inner->keys[child], inner->ties[child], inner->ids[child]}};

	if (inner_is_dense(inner))
	{
		const DenseInner *dense = (const DenseInner *) inner;

		branch.ranks = dense->ranks[child] - dense_before(dense, child);
		branch.continues = dense->continues[child];
	}
	return branch;
}

/* Unpacks a node's children, and returns how many they are. */
static int
unpack_branches(const Inner *inner, Branch *branches)
{
	for (int child = 0; child < inner->node.count; child++)
		branches[child] = branch_at(inner, child);
	return inner->node.count;
}

/* Adds a child behind a node's others. */
static void
append_branch(Inner *inner, const Branch *branch)
{
	int child = inner->node.count++;

	Assert(child < INNER_MAX);
	inner->children[child] = branch->child;
	inner->ends[child] = inner_before(inner, child) + branch->entries;
	inner->keys[child] = branch->fence.key;
	inner->ties[child] = branch->fence.tie;
	inner->ids[child] = branch->fence.id;
	if (inner_is_dense(inner))
	{
		DenseInner *dense = (DenseInner *) inner;

		dense->continues[child] = child > 0 && branch->continues;
		dense->ranks[child] = dense_before(dense, child) + branch->ranks;
	}
}

/*
 * Makes these a node's only children, and returns how many entries they hold.  It
 * neither takes nor releases references: the caller is only moving children between
 * nodes.
 */
static uint32
pack_branches(Inner *inner, const Branch *branches, int count)
{
	inner->node.count = 0;
	for (int child = 0; child < count; child++)
		append_branch(inner, &branches[child]);
	return inner_before(inner, count);
}

/*
 * Puts "count" branches in place of "replaced" children from "first" on, whose entries
 * they now hold.  Their ranks are counted here.
 */
static void
replace_branches(const Tree *tree, Inner *inner, int first, int replaced, const Branch *with,
				 int count)
{
	Branch old[INNER_MAX];
	int old_count = unpack_branches(inner, old);

	inner->node.count = first;
	for (int i = 0; i < count; i++)
		append_branch(inner, &with[i]);
	for (int child = first + replaced; child < old_count; child++)
		append_branch(inner, &old[child]);
	if (tree->dense)
		dense_recount(tree, inner, first, count);
}

/* Where the reference to a path's node is kept. */
static inline NodeRef *
link_at(Tree *tree, const TreePath *path, int depth)
{
	if (depth == 0)
		return &tree->root;
	return &((Inner *) path->nodes[depth - 1])->children[path->positions[depth - 1]];
}

/* Copies those of a path's nodes that others can reach.  False without memory. */
static bool
make_path_writable(Tree *tree, TreePath *path)
{
	for (int depth = 0; depth <= path->depth; depth++)
	{
		path->nodes[depth] =
			node_make_writable(tree, link_at(tree, path, depth), path->nodes[depth]);
		if (path->nodes[depth] == NULL)
			return false;
	}
	return true;
}

/* Adds to the counts of the tree and of a path's nodes above "end_depth". */
static void
count_entries(Tree *tree, const TreePath *path, int end_depth, int amount)
{
	for (int depth = 0; depth < end_depth; depth++)
	{
		Inner *inner = (Inner *) path->nodes[depth];
		int first = path->positions[depth];

		/* A loop of fixed length becomes vector instructions; unused counts may change too. */
		for (int child = 0; child < INNER_MAX; child++)
			inner->ends[child] += (uint32) amount & -(uint32) (child >= first);
	}
	tree->entries += (uint32) amount;
}

/* Puts a new root above the present one, which becomes its only child. */
static bool
add_level(Tree *tree)
{
	Branch only = {.child = tree->root, .entries = tree->entries};
	NodeRef ref;
	Inner *root = (Inner *) node_new(tree, NODE_INNER, inner_size(tree), &ref);

	if (root == NULL)
		return false;
	append_branch(root, &only);
	if (tree->dense)
		dense_recount(tree, root, 0, 1);
	tree->root = ref;
	return true;
}

/* Moves a leaf's rows from "kept" on to a new leaf, which *right describes. */
static bool
split_leaf(Tree *tree, Leaf *leaf, int kept, Branch *right)
{
	LeafRow rows[LEAF_MAX];
	int moved = leaf->node.count - kept;

	leaf_unpack(leaf, kept, moved, rows);
	*right = (Branch){.child = leaf_new(tree, rows, moved, NULL),
					  .entries = moved,
					  .fence = fence_of(tree, &rows[0].entry)};
	if (right->child == 0)
		return false;
	leaf_delete(leaf, kept, moved);
	return true;
}

/* Moves an inner node's children from "kept" on to a new node, which *right describes. */
static bool
split_inner(Tree *tree, Inner *inner, int kept, Branch *right)
{
	Branch branches[INNER_MAX];
	int count = unpack_branches(inner, branches);
	Inner *added = (Inner *) node_new(tree, NODE_INNER, inner_size(tree), &right->child);

	if (added == NULL)
		return false;
	right->entries = pack_branches(added, &branches[kept], count - kept);
	right->fence = branches[kept].fence;
	inner->node.count = kept;
	return true;
}

/*
 * Takes one step towards splitting the full node at "depth" of a writable path.  A
 * split needs room in the parent, so if that is full the step splits the highest of
 * the full ancestors instead, or adds a level above a full root.  The caller then
 * finds its path again.  A split inner node keeps "inner_kept" children.  False
 * without memory.
 */
static bool
split_step(Tree *tree, const TreePath *path, int depth, int inner_kept)
{
	Branch halves[2] = {0};
	Inner *parent;
	Node *node;

	while (depth > 0 && path->nodes[depth - 1]->count == INNER_MAX)
		depth--;
	if (depth == 0)
		return add_level(tree);

	parent = (Inner *) path->nodes[depth - 1];
	node = path->nodes[depth];
	if (node->kind == NODE_LEAF ? !split_leaf(tree, (Leaf *) node, LEAF_MAX / 2, &halves[1])
								: !split_inner(tree, (Inner *) node, inner_kept, &halves[1]))
		return false;
	halves[0] = branch_at(parent, path->positions[depth - 1]);
	halves[0].entries -= halves[1].entries;
	replace_branches(tree, parent, path->positions[depth - 1], 1, halves, 2);
	return true;
}

/* Replaces the leaf of a writable path by one that is sized for its rows and an entry. */
static bool
repack_leaf(Tree *tree, TreePath *path, const BoardEntry *entry)
{
	const Leaf *leaf = (const Leaf *) path->nodes[path->depth];
	NodeRef *link = link_at(tree, path, path->depth);
	LeafRow rows[LEAF_MAX];
	NodeRef repacked;

	leaf_unpack(leaf, 0, leaf->node.count, rows);
	repacked = leaf_new(tree, rows, leaf->node.count, entry);
	if (repacked == 0)
		return false;
	node_drop(tree, *link);
	*link = repacked;
	path->nodes[path->depth] = node_at(repacked);
	return true;
}

/* Finds a writable path to where an entry belongs, in a leaf that accepts it. */
static bool
prepare_insertion(Tree *tree, const BoardEntry *entry, TreePath *path)
{
	const Leaf *leaf;

	if (tree->root == 0)
		tree->root = leaf_new(tree, NULL, 0, entry);
	if (tree->root == 0)
		return false;
	for (;;)
	{
		tree_find_entry(tree, entry, true, path);
		if (!make_path_writable(tree, path))
			return false;
		if (path->nodes[path->depth]->count < LEAF_MAX)
			break;
		if (!split_step(tree, path, path->depth, INNER_MAX / 2))
			return false;
	}
	leaf = (const Leaf *) path->nodes[path->depth];
	if (!leaf_accepts(leaf, entry))
		return repack_leaf(tree, path, entry);

	/* Further keys make rows so wide that spare room is worth giving back, memory permitting. */
	if (tree->rank_bytes > 0 && leaf_is_roomy(leaf))
		repack_leaf(tree, path, entry);
	return true;
}

/* Inserts an entry after its equals.  Its id must not point into the tree. */
bool
tree_insert(Tree *tree, const BoardEntry *entry)
{
	LeafRow row = {*entry, 0};
	TreePath path;

	if (!prepare_insertion(tree, entry, &path))
		return false;
	if (entry->id.length > LEAF_MAX_ID_BYTES)
	{
		LongId *id =
			(LongId *) node_new(tree, NODE_LONG_ID, long_id_size(entry->id.length), &row.long_id);

		if (id == NULL)
			return false;
		memcpy(id->bytes, entry->id.bytes, entry->id.length);
	}
	leaf_insert((Leaf *) path.nodes[path.depth], path.positions[path.depth], &row);
	count_entries(tree, &path, path.depth, 1);
	if (tree->dense)
		dense_row_changed(tree, &path, dense_row_is_alone(tree, &path) ? 1 : 0);
	tree->id_bytes += entry->id.length;
	return true;
}

/*
 * Adds a leaf of these rows behind all others, in a tree that is being loaded.
 * The caller counts the bytes of their ids.
 */
bool
tree_append_leaf(Tree *tree, const LeafRow *rows, int count)
{
	Branch branch = {.entries = count, .fence = fence_of(tree, &rows[0].entry)};
	TreePath path;

	if (tree->root == 0)
	{
		tree->root = leaf_new(tree, rows, count, NULL);
		tree->entries = tree->root != 0 ? count : 0;
		return tree->root != 0;
	}
	for (;;)
	{
		tree_find_place(tree, tree->entries - 1, &path);
		if (path.depth > 0 && path.nodes[path.depth - 1]->count < INNER_MAX)
			break;
		if (!split_step(tree, &path, Max(path.depth - 1, 0), INNER_LOADED))
			return false;
	}
	branch.child = leaf_new(tree, rows, count, NULL);
	if (branch.child == 0)
		return false;
	append_branch((Inner *) path.nodes[path.depth - 1], &branch);
	count_entries(tree, &path, path.depth - 1, count);
	if (tree->dense)
	{
		tree_find_place(tree, tree->entries - 1, &path);
		dense_leaf_appended(tree, &path);
	}
	return true;
}

/* Joins two writable leaves, children "first" and the next, or shares their rows evenly. */
static bool
balance_leaves(Tree *tree, Inner *parent, int first)
{
	Branch pair[2] = {branch_at(parent, first), branch_at(parent, first + 1)};
	Leaf *left = (Leaf *) node_at(pair[0].child);
	Leaf *right = (Leaf *) node_at(pair[1].child);
	int total = left->node.count + right->node.count;
	int in_left = total <= LEAF_JOINED ? total : total / 2;
	int gainer = in_left > left->node.count ? 0 : 1;
	LeafRow rows[LEAF_MIN + LEAF_MAX];
	NodeRef grown;

	Assert(total <= lengthof(rows));
	leaf_unpack(left, 0, left->node.count, rows);
	leaf_unpack(right, 0, right->node.count, &rows[left->node.count]);
	grown = gainer == 0 ? leaf_new(tree, rows, in_left, NULL)
						: leaf_new(tree, &rows[in_left], total - in_left, NULL);
	if (grown == 0)
		return false;

	if (in_left == total)
		node_drop(tree, pair[1].child);
	else
	{
		pair[1].fence = fence_of(tree, &rows[in_left].entry);
		if (gainer == 0)
			leaf_delete(right, 0, in_left - left->node.count);
		else
			leaf_delete(left, in_left, left->node.count - in_left);
	}
	node_drop(tree, pair[gainer].child);
	pair[gainer].child = grown;
	pair[0].entries = in_left;
	pair[1].entries = total - in_left;
	replace_branches(tree, parent, first, 2, pair, in_left == total ? 1 : 2);
	return true;
}

/* Joins two writable inner nodes, or shares their children evenly.  That needs no memory. */
static void
balance_inners(Tree *tree, Inner *parent, int first)
{
	Branch pair[2] = {branch_at(parent, first), branch_at(parent, first + 1)};
	Inner *left = (Inner *) node_at(pair[0].child);
	Inner *right = (Inner *) node_at(pair[1].child);
	Branch branches[2 * INNER_MAX];
	int total = unpack_branches(left, branches);
	int in_left;

	total += unpack_branches(right, &branches[total]);
	branches[left->node.count].fence = pair[1].fence;
	branches[left->node.count].continues = pair[1].continues;
	in_left = total <= INNER_JOINED ? total : total / 2;
	pair[0].entries = pack_branches(left, branches, in_left);
	pair[1].entries = pack_branches(right, &branches[in_left], total - in_left);
	if (in_left == total)
		node_drop(tree, pair[1].child);
	else
		pair[1].fence = branches[in_left].fence;
	replace_branches(tree, parent, first, 2, pair, in_left == total ? 1 : 2);
}

/* Gives the node at "depth" of a writable path more rows or children, from a neighbour. */
static bool
balance_step(Tree *tree, const TreePath *path, int depth)
{
	Inner *parent = (Inner *) path->nodes[depth - 1];
	int child = path->positions[depth - 1];
	int neighbour = child > 0 ? child - 1 : 1;
	NodeRef *link = &parent->children[neighbour];

	Assert(parent->node.count > 1);
	if (node_make_writable(tree, link, node_at(*link)) == NULL)
		return false;
	if (depth == path->depth)
		return balance_leaves(tree, parent, Min(child, neighbour));
	balance_inners(tree, parent, Min(child, neighbour));
	return true;
}

/* Makes the root's only child the root. */
static void
remove_level(Tree *tree, const Inner *root)
{
	NodeRef old = tree->root;

	tree->root = root->children[0];
	node_retain(tree->root);
	node_drop(tree, old);
}

/* Returns the depth of a path's highest node below the root that is at its minimum, or zero. */
static int
first_sparse_depth(const TreePath *path)
{
	for (int depth = 1; depth <= path->depth; depth++)
		if (path->nodes[depth]->count <= (depth == path->depth ? LEAF_MIN : INNER_MIN))
			return depth;
	return 0;
}

/* Turns a path into a writable one to the same place, in a leaf that can spare the row. */
static bool
prepare_removal(Tree *tree, TreePath *path)
{
	for (;;)
	{
		int sparse = first_sparse_depth(path);

		if (path->depth > 0 && path->nodes[0]->count == 1)
			remove_level(tree, (Inner *) path->nodes[0]);
		else
		{
			if (!make_path_writable(tree, path))
				return false;
			if (sparse == 0)
				return true;
			if (!balance_step(tree, path, sparse))
				return false;
		}
		tree_find_place(tree, path->place, path);
	}
}

/* Removes the row at the end of a prepared path. */
static void
remove_row(Tree *tree, const TreePath *path)
{
	Leaf *leaf = (Leaf *) path->nodes[path->depth];
	int row = path->positions[path->depth];
	uint32 length = tree->byte_ids ? (uint32) leaf_value(leaf, row, COLUMN_ID) : 0;
	bool rank_goes = tree->dense && dense_row_is_alone(tree, path);

	tree->id_bytes -= length;
	if (length > LEAF_MAX_ID_BYTES)
		tree->bytes -= long_id_size(length);
	leaf_delete(leaf, row, 1);
	count_entries(tree, path, path->depth, -1);
	if (tree->dense)
		dense_row_changed(tree, path, rank_goes ? -1 : 0);
	if (tree->entries == 0)
	{
		Assert(tree->bytes == leaf->node.size && tree->id_bytes == 0);
		tree_release(tree);
	}
}

/* Removes one entry that equals this one.  Its id may point into the tree. */
TreeRemoval
tree_remove(Tree *tree, const BoardEntry *entry)
{
	TreePath path;
	BoardEntry found;

	if (tree->root == 0)
		return TREE_MISSING;
	tree_find_entry(tree, entry, true, &path);
	if (path.positions[path.depth] == 0)
		return TREE_MISSING;
	path.place--;
	leaf_read((Leaf *) path.nodes[path.depth], --path.positions[path.depth], 1, &found);
	if (board_entry_compare(&found, entry) != 0)
		return TREE_MISSING;

	if (!prepare_removal(tree, &path))
		return TREE_NO_MEMORY;
	remove_row(tree, &path);
	return TREE_REMOVED;
}

/*
 * Does all the allocating that tree_pop() needs, so that the pop cannot fail.  False
 * without memory.  One insertion before the last entry may come between the two: if it
 * splits a node, both halves are writable and above their minimum.
 */
bool
tree_prepare_pop(Tree *tree)
{
	TreePath path;

	tree_find_place(tree, tree->entries - 1, &path);
	return prepare_removal(tree, &path);
}

/* Removes the last entry, after tree_prepare_pop(). */
void
tree_pop(Tree *tree)
{
	TreePath path;

	tree_find_place(tree, tree->entries - 1, &path);
	Assert(first_sparse_depth(&path) == 0);
	remove_row(tree, &path);
}
