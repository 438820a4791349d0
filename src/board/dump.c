/*-------------------------------------------------------------------------
 *
 * dump.c
 *	  Writing a board out as bytes, and reading it back.
 *
 * The block comes first, then each node before its children.  While a node is read
 * back, its count covers only the children that are linked, so the tree can be
 * released at any point.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "board/dump.h"
#include "board/layout.h"
#include "board/tree_node.h"

/* Where a node keeps its reference to a child or to a row's long id, unaligned; or NULL. */
static char *
link_at(Node *node, int position)
{
	const Leaf *leaf = (const Leaf *) node;

	if (node->kind == NODE_INNER)
		return (char *) &((Inner *) node)->children[position];
	if (leaf_value(leaf, position, COLUMN_ID) <= LEAF_MAX_ID_BYTES)
		return NULL;
	return leaf_row(leaf, position) + leaf->offsets[LEAF_COLUMNS];
}

static bool
may_have_links(const Node *node)
{
	return node->kind == NODE_INNER || (node->kind == NODE_LEAF && ((const Leaf *) node)->byte_ids);
}

static void
dump_node(NodeRef ref, DumpWriter writer, void *stream)
{
	Node *node = node_at(ref);

	writer(stream, node, node->size);
	for (int i = 0; may_have_links(node) && i < node->count; i++)
	{
		const char *link = link_at(node, i);

		if (link == NULL)
			continue;
		memcpy(&ref, link, sizeof(ref));
		dump_node(ref, writer, stream);
	}
}

void
board_dump(const Board *board, DumpWriter writer, void *stream)
{
	writer(stream, board, board_size(board));
	if (board->room.tree && board_tree(board)->root != 0)
		dump_node(board_tree(board)->root, writer, stream);
}

/* Reads a node and all below it.  It is stored at "link", which holds zero, as soon as it exists.
 */
static bool
undump_node(Tree *tree, char *link, DumpReader reader, void *stream)
{
	Node head;
	Node *node;
	NodeRef ref;

	if (!reader(stream, &head, sizeof(head)))
		return false;
	node = node_new(tree, head.kind, head.size, &ref);
	if (node == NULL)
		return false;
	memcpy(link, &ref, sizeof(ref));
	if (!reader(stream, node + 1, head.size - sizeof(head)))
	{
		/* It has no children yet, and its contents are not to be looked at. */
		node->kind = NODE_LONG_ID;
		return false;
	}
	for (int i = 0; may_have_links(node) && i < head.count; i++)
	{
		char *child = link_at(node, i);

		if (child == NULL)
			continue;
		memset(child, 0, sizeof(NodeRef));
		node->count = i + 1;
		if (!undump_node(tree, child, reader, stream))
			return false;
	}
	node->count = head.count;
	return true;
}

bool
board_undump(Board *board, Size size, DumpReader reader, void *stream)
{
	Tree *tree;

	if (!reader(stream, board, size))
	{
		memset(board, 0, size);
		return false;
	}
	if (!board->room.tree || board_tree(board)->root == 0)
		return true;
	tree = board_tree(board);
	tree->root = 0;
	tree->bytes = 0;
	return undump_node(tree, (char *) &tree->root, reader, stream);
}
