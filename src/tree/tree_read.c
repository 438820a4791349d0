/*-------------------------------------------------------------------------
 *
 * tree_read.c
 *	  Searching a tree by key, by entry and by place.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

#define CACHE_LINE 64

/* Most leaves, and an inner node up to the end of its children. */
#define PREFETCHED_BYTES offsetof(Inner, ties)

/* Finds a child, and starts to load what a search will read, so that the misses overlap. */
static inline Node *
enter_child(const Inner *inner, int child)
{
	Node *node = node_at(inner->children[child]);

#pragma GCC unroll 32
	for (uintptr_t offset = 0; offset < PREFETCHED_BYTES; offset += CACHE_LINE)
		__builtin_prefetch((const void *) ((uintptr_t) node + offset));
	return node;
}

/*
 * The last child whose fence has a better key, or else the first.  Keys come in
 * no order, so this and the next two searches use masks in place of branches.
 */
static inline int
child_for_key(const Inner *inner, BoardKey key)
{
	Size first = 0;

	for (Size length = inner->node.count; length > 1; length -= length / 2)
		first += (length / 2) & -(Size) (inner->keys[first + length / 2] > key);
	return (int) first;
}

/* Returns the child that holds the entry in a place, counted from the node's first entry. */
static inline int
child_for_place(const Inner *inner, uint32 place)
{
	Size first = 0;

	for (Size length = inner->node.count; length > 1; length -= length / 2)
		first += (length / 2) & -(Size) (inner->ends[first + length / 2 - 1] <= place);
	return (int) first;
}

/*
 * Bisects the rows from "first" to before "end", which are sorted by a column, and
 * returns the first that is not ahead of "value".  "flip" is zero if greater values
 * come first, and all ones if smaller ones do.
 */
static inline int
rows_ahead(const Leaf *leaf, Size first, Size end, LeafColumn column, uint64 value, uint64 flip)
{
	for (Size length = end - first + 1; length > 1; length -= length / 2)
	{
		uint64 other = leaf_value(leaf, first + length / 2 - 1, column);

		first += (length / 2) & -(Size) ((other ^ flip) > (value ^ flip));
	}
	return (int) first;
}

/* How many rows have a better key. */
static inline int
rows_better(const Leaf *leaf, BoardKey key)
{
	return rows_ahead(leaf, 0, leaf->node.count, COLUMN_KEY, key, 0);
}

/* How many entries have a better key. */
uint32
tree_better(const Tree *tree, BoardKey key)
{
	const Node *node;
	uint32 better = 0;

	if (tree->root == 0)
		return 0;
	for (node = node_at(tree->root); node->kind == NODE_INNER;)
	{
		const Inner *inner = (const Inner *) node;
		int child = child_for_key(inner, key);

		better += inner_before(inner, child);
		node = enter_child(inner, child);
	}
	return better + rows_better((const Leaf *) node, key);
}

/* Returns an entry's fence. */
Fence
fence_of(const Tree *tree, const BoardEntry *entry)
{
	Fence fence = {entry->key, entry->tie.is_null ? PG_UINT64_MAX : entry->tie.value, 0};

	/*
	 * A NULL tie has the same word as the greatest value, and sorts after it whatever the
	 * ids.  So the greatest value's fences get the least id.
	 */
	if (entry->tie.value == PG_UINT64_MAX)
		return fence;
	if (!tree->byte_ids)
		fence.id = (uint64) entry->id.number ^ BOARD_KEY_SIGN;
	else if (entry->id.length > 0)
	{
		memcpy(&fence.id, entry->id.bytes, Min(entry->id.length, sizeof(fence.id)));
		fence.id = pg_ntoh64(fence.id);
	}
	return fence;
}

/* Compares a row with an entry, in list order. */
static inline int
compare_row(const Leaf *leaf, int row, const BoardEntry *entry)
{
	BoardKey key = leaf_value(leaf, row, COLUMN_KEY);
	BoardEntry other;

	if (key != entry->key)
		return key > entry->key ? -1 : 1;
	leaf_read(leaf, row, 1, &other);
	return board_entry_compare(&other, entry);
}

/* Compares a child's start with an entry: by their fences, or else by the child's first row. */
static int
compare_child(const Inner *inner, int child, const Fence *fence, const BoardEntry *entry)
{
	const Node *node;

	if (inner->keys[child] != fence->key)
		return inner->keys[child] > fence->key ? -1 : 1;
	if (inner->ties[child] != fence->tie)
		return inner->ties[child] < fence->tie ? -1 : 1;
	if (inner->ids[child] != fence->id)
		return inner->ids[child] < fence->id ? -1 : 1;

	for (node = node_at(inner->children[child]); node->kind == NODE_INNER;)
		node = node_at(((const Inner *) node)->children[0]);
	return compare_row((const Leaf *) node, 0, entry);
}

/*
 * Returns the last child that starts before an entry, or else the first child.
 * "limit" is 0, or 1 to count a start that equals the entry as before it.
 */
static inline int
child_for_entry(const Inner *inner, const Fence *fence, const BoardEntry *entry, int limit)
{
	int first = child_for_key(inner, entry->key) + 1;
	int end;

	if (first == inner->node.count || inner->keys[first] != entry->key)
		return first - 1;
	end = entry->key == 0 ? inner->node.count : child_for_key(inner, entry->key - 1) + 1;
	while (first < end)
	{
		int middle = (first + end) / 2;

		if (compare_child(inner, middle, fence, entry) < limit)
			first = middle + 1;
		else
			end = middle;
	}
	return first - 1;
}

/* Returns how many rows sort before an entry; with a "limit" of 1, also those that equal it. */
static inline int
row_for_entry(const Leaf *leaf, const BoardEntry *entry, int limit)
{
	int first = rows_better(leaf, entry->key);
	int end = entry->key == 0 ? leaf->node.count : rows_better(leaf, entry->key - 1);

	/* Where number ids alone order a tie, search them without unpacking the rows. */
	if (!leaf->byte_ids && leaf->offsets[COLUMN_TIE] == leaf->offsets[COLUMN_ID] &&
		leaf->bases[COLUMN_TIE] == entry->tie.value &&
		leaf->bases[COLUMN_TIE_IS_NULL] == entry->tie.is_null)
	{
		uint64 id = (uint64) entry->id.number ^ BOARD_KEY_SIGN;

		if (limit > 0 && id == PG_UINT64_MAX)
			return end;
		return rows_ahead(leaf, first, end, COLUMN_ID, id + limit, PG_UINT64_MAX);
	}
	while (first < end)
	{
		int middle = (first + end) / 2;

		if (compare_row(leaf, middle, entry) < limit)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/*
 * Finds where an entry belongs, before or after its equals; that may be at the
 * end of a leaf.  With after_equal, the last equal is in the same leaf if
 * there is one.  The tree must have a root.
 */
void
tree_find_entry(const Tree *tree, const BoardEntry *entry, bool after_equal, TreePath *path)
{
	Fence fence = fence_of(tree, entry);
	Node *node = node_at(tree->root);
	int limit = after_equal ? 1 : 0;
	int depth = 0;

	path->place = 0;
	for (; node->kind == NODE_INNER; depth++)
	{
		const Inner *inner = (const Inner *) node;
		int child = child_for_entry(inner, &fence, entry, limit);

		Assert(depth + 1 < TREE_MAX_LEVELS);
		path->nodes[depth] = node;
		path->positions[depth] = child;
		path->place += inner_before(inner, child);
		node = enter_child(inner, child);
	}
	path->depth = depth;
	path->nodes[depth] = node;
	path->positions[depth] = row_for_entry((const Leaf *) node, entry, limit);
	path->place += path->positions[depth];
}

/* Continues a path from its node at "depth" to the entry with this place under that node. */
static void
descend_to_place(TreePath *path, int depth, uint32 place)
{
	for (; path->nodes[depth]->kind == NODE_INNER; depth++)
	{
		const Inner *inner = (const Inner *) path->nodes[depth];
		int child = child_for_place(inner, place);

		Assert(depth + 1 < TREE_MAX_LEVELS);
		path->positions[depth] = child;
		place -= inner_before(inner, child);
		path->nodes[depth + 1] = enter_child(inner, child);
	}
	path->depth = depth;
	path->positions[depth] = (int) place;
}

/* Finds the path to the entry in a place. */
void
tree_find_place(const Tree *tree, uint32 place, TreePath *path)
{
	Assert(place < tree->entries);
	path->place = place;
	path->nodes[0] = node_at(tree->root);
	descend_to_place(path, 0, place);
}

/* Moves a path to the first row of the next leaf, which must exist. */
static void
step_to_next_leaf(TreePath *path)
{
	int depth = path->depth - 1;

	Assert(depth >= 0);
	while (depth > 0 && path->positions[depth] + 1 == path->nodes[depth]->count)
		depth--;
	path->nodes[depth + 1] = enter_child((Inner *) path->nodes[depth], ++path->positions[depth]);
	descend_to_place(path, depth + 1, 0);
}

/* How many entries sort strictly before an entry; *found says if the next one equals it. */
uint32
tree_before(const Tree *tree, const BoardEntry *entry, bool *found)
{
	TreePath path;

	*found = false;
	if (tree->root == 0)
		return 0;
	tree_find_entry(tree, entry, false, &path);
	if (path.place < tree->entries)
	{
		if (path.positions[path.depth] == path.nodes[path.depth]->count)
			step_to_next_leaf(&path);
		*found =
			compare_row((Leaf *) path.nodes[path.depth], path.positions[path.depth], entry) == 0;
	}
	return path.place;
}

/* Reads "count" entries, at least one, from a place on. */
void
tree_read(const Tree *tree, uint32 first, int count, BoardEntry *out)
{
	TreePath path;

	Assert(count > 0 && (int64) first + count <= tree->entries);
	tree_find_place(tree, first, &path);
	for (;;)
	{
		const Leaf *leaf = (const Leaf *) path.nodes[path.depth];
		int row = path.positions[path.depth];
		int taken = Min(count, leaf->node.count - row);

		leaf_read(leaf, row, taken, out);
		out += taken;
		count -= taken;
		if (count == 0)
			return;
		step_to_next_leaf(&path);
	}
}
