/*-------------------------------------------------------------------------
 *
 * tree_dump.c
 *	  Writing a tree's nodes out as bytes, and reading them back.
 *
 * Each node comes before its children.  While a node is read back, its count covers
 * only the children that are linked, so the tree can be released at any point.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_dump.h"
#include "tree/tree_node.h"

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

/* Can this node refer to others: to children, or to long ids? */
static bool
may_have_links(const Node *node)
{
	return node->kind == NODE_INNER || (node->kind == NODE_LEAF && ((const Leaf *) node)->byte_ids);
}

/* Writes a node, and then all below it. */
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

/* Writes a tree's nodes, but not the Tree itself. */
void
tree_dump(const Tree *tree, DumpWriter writer, void *stream)
{
	if (tree->root != 0)
		dump_node(tree->root, writer, stream);
}

/*
 * Reads a node and all below it.  Its reference goes into "link", which holds zero, as
 * soon as it is allocated, so that releasing the tree frees it.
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

/*
 * Reads the nodes of "tree", which is a copy of the Tree that was dumped.  If this
 * returns false, or the allocator longjmps, the caller must release the tree.
 */
bool
tree_undump(Tree *tree, DumpReader reader, void *stream)
{
	if (tree->root == 0)
		return true;
	tree->root = 0;
	tree->bytes = 0;
	return undump_node(tree, (char *) &tree->root, reader, stream);
}
