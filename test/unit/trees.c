/*-------------------------------------------------------------------------
 *
 * trees.c
 *	  What must be true inside every tree.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/layout.h"
#include "tree/tree_node.h"
#include "model.h"

/* A walk through the nodes in list order. */
typedef struct Walk
{
	const Tree *tree;
	Fence last; /* of the last entry or child passed */
	int levels;
	Size bytes;
	Size id_bytes;
	const BoardSpec *spec;
	BoardEntry last_entry;
	int64 entries;
	int64 ranks; /* of the entries passed */
} Walk;

/* What lies below a node. */
typedef struct Span
{
	uint32 entries;
	int64 first_rank;
} Span;

static void
pass_fence(Walk *walk, Fence fence)
{
	Fence last = walk->last;

	EXPECT(fence.key <= last.key);
	EXPECT(fence.key < last.key || fence.tie >= last.tie);
	EXPECT(fence.key < last.key || fence.tie > last.tie || fence.id >= last.id);
	walk->last = fence;
}

static Span
walk_leaf(Walk *walk, const Leaf *leaf, int level)
{
	Span span = {.entries = leaf->node.count};

	EXPECT(walk->levels == 0 || walk->levels == level);
	EXPECT(leaf->node.count <= LEAF_MAX && (leaf->node.count > 0 || level == 1));
	walk->levels = level;
	for (int row = 0; row < leaf->node.count; row++)
	{
		BoardEntry entry;

		leaf_read(leaf, row, 1, &entry);
		pass_fence(walk, fence_of(walk->tree, &entry));
		walk->id_bytes += entry.id.length;
		if (walk->entries++ == 0 || compare_ranks(walk->spec, &walk->last_entry, &entry) != 0)
			walk->ranks++;
		walk->last_entry = entry;
		if (row == 0)
			span.first_rank = walk->ranks;
		if (leaf_long_id(leaf, row) != 0)
			walk->bytes += node_at(leaf_long_id(leaf, row))->size;
	}
	return span;
}

static Span
walk_node(Walk *walk, NodeRef ref, int level)
{
	const Node *node = node_at(ref);
	const Inner *inner = (const Inner *) node;
	const DenseInner *dense = (const DenseInner *) node;
	Span span = {0};

	EXPECT(walk->tree->local || !NODE_REF_IS_LOCAL(ref));
	walk->bytes += node->size;
	if (node->kind == NODE_LEAF)
		return walk_leaf(walk, (const Leaf *) node, level);

	EXPECT(node->kind == NODE_INNER && node->count > 0 && node->count <= INNER_MAX);
	EXPECT(node->size == (walk->spec->dense ? sizeof(DenseInner) : sizeof(Inner)));
	for (int child = 0; child < node->count; child++)
	{
		int64 rank_before = walk->ranks;
		Span below;

		EXPECT(NODE_REF_IS_LOCAL(ref) || !NODE_REF_IS_LOCAL(inner->children[child]));
		if (child > 0)
			pass_fence(walk, (Fence){inner->keys[child], inner->ties[child], inner->ids[child]});
		below = walk_node(walk, inner->children[child], level + 1);
		span.entries += below.entries;
		if (child == 0)
			span.first_rank = below.first_rank;
		EXPECT(inner->ends[child] == span.entries);
		if (walk->spec->dense)
		{
			EXPECT(dense->ranks[child] == walk->ranks - span.first_rank + 1);
			EXPECT(dense->continues[child] == (child > 0 && below.first_rank == rank_before));
		}
	}
	return span;
}

/* Checks a board's nodes, fences and totals, and returns how many levels its tree has. */
int
expect_sound_tree(const Board *board)
{
	const Tree *tree = board_tree(board);
	Walk walk = {.tree = tree, .last = {.key = PG_UINT64_MAX}, .spec = &board->spec};
	uint32 entries = tree->root != 0 ? walk_node(&walk, tree->root, 1).entries : 0;

	EXPECT(entries == tree->entries && entries == board_listed(board));
	EXPECT(walk.id_bytes == tree->id_bytes);
	EXPECT(board_memory(board) == board_size(board) + walk.bytes);
	return walk.levels;
}
