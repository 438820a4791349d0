/*-------------------------------------------------------------------------
 *
 * tree_node.c
 *	  Allocating nodes, counting their references and copying them on write.
 *
 * Nodes have no locks.  A reference is only ever taken by someone who holds one
 * to the node or to its parent.  So when a writer, coming from its own root,
 * finds a count of one, nobody else has that node or can get it.
 *
 * The counts use the compiler's atomics, since port/atomics.h is not available
 * to the unit tests, which run without a server.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

NodeAllocator node_allocator;

/* Sets where this process's trees get their nodes. */
void
tree_set_allocator(const NodeAllocator *allocator)
{
	node_allocator = *allocator;
}

/* Allocates a node with one reference, or returns NULL. */
static Node *
allocate_node(const Tree *tree, NodeKind kind, Size size, NodeRef *ref)
{
	Node *node;

	*ref = size <= PG_UINT32_MAX ? node_allocator.allocate(size, tree->local) : 0;
	if (*ref == 0)
		return NULL;
	Assert(NODE_REF_IS_LOCAL(*ref) == tree->local);
	node = node_at(*ref);
	*node = (Node){.references = 1, .size = (uint32) size, .kind = kind};
	return node;
}

/* Allocates an empty node, or returns NULL.  Link it before allocating another. */
Node *
node_new(Tree *tree, NodeKind kind, Size size, NodeRef *ref)
{
	Node *node = allocate_node(tree, kind, size, ref);

	if (node != NULL)
		tree->bytes += size;
	return node;
}

/* Calls "visit" on every node to which this one holds a reference. */
static void
visit_children(const Node *node, void (*visit)(NodeRef ref))
{
	if (node->kind == NODE_INNER)
	{
		for (int child = 0; child < node->count; child++)
			visit(((const Inner *) node)->children[child]);
	}
	else if (node->kind == NODE_LEAF && ((const Leaf *) node)->byte_ids)
	{
		for (int row = 0; row < node->count; row++)
			visit(leaf_long_id((const Leaf *) node, row));
	}
}

/* Takes a reference to a node, unless "ref" is zero. */
void
node_retain(NodeRef ref)
{
	if (ref != 0)
		__atomic_fetch_add(&node_at(ref)->references, 1, __ATOMIC_RELAXED);
}

/* Gives up a reference, unless "ref" is zero.  The last one frees the node. */
void
node_release(NodeRef ref)
{
	Node *node;

	if (ref == 0)
		return;
	node = node_at(ref);
	if (__atomic_sub_fetch(&node->references, 1, __ATOMIC_ACQ_REL) == 0)
	{
		visit_children(node, node_release);
		node_allocator.free(ref, node->size);
	}
}

/* Releases a node that has left a tree, and takes it off the tree's size. */
void
node_drop(Tree *tree, NodeRef ref)
{
	tree->bytes -= node_at(ref)->size;
	node_release(ref);
}

/*
 * Returns "node" if the tree may write it, and else puts a copy in its place;
 * NULL without memory.  "link" is the tree's root or lies in a writable node.
 */
Node *
node_make_writable(const Tree *tree, NodeRef *link, Node *node)
{
	NodeRef original = *link;
	NodeRef ref;
	Node *copy;

	Assert(tree->local || !NODE_REF_IS_LOCAL(original));
	if (likely(NODE_REF_IS_LOCAL(original) == tree->local &&
			   __atomic_load_n(&node->references, __ATOMIC_ACQUIRE) == 1))
		return node;

	copy = allocate_node(tree, node->kind, node->size, &ref);
	if (copy == NULL)
		return NULL;
	copy->count = node->count;
	memcpy(copy + 1, node + 1, node->size - sizeof(Node));
	visit_children(copy, node_retain);
	*link = ref;
	node_release(original);
	return copy;
}

/* Gives a copy of a Tree a reference of its own. */
void
tree_retain(const Tree *tree)
{
	node_retain(tree->root);
}

/* Gives up the root, and leaves an empty tree. */
void
tree_release(Tree *tree)
{
	NodeRef root = tree->root;

	*tree = tree_emptied(*tree);
	node_release(root);
}

/* Gives up a reference unless it is the last one, and says whether it has. */
static bool
release_unless_last(Node *node)
{
	uint32 references = __atomic_load_n(&node->references, __ATOMIC_ACQUIRE);

	while (references > 1)
		if (__atomic_compare_exchange_n(&node->references, &references, references - 1, false,
										__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			return true;
	return false;
}

/*
 * Gives up the reference in *link, a root's, in steps.  Each node that this visits
 * takes one off *budget.  Returns true, with *link zero, once it is done.  Until
 * then the tree has parts missing, and is good only for calling this again.
 */
bool
tree_release_some(NodeRef *link, int *budget)
{
	NodeRef ref = *link;
	Node *node;

	if (ref == 0)
		return true;
	if (*budget <= 0)
		return false;
	node = node_at(ref);
	if (release_unless_last(node))
	{
		*link = 0;
		(*budget)--;
		return true;
	}

	/* Nobody else can reach the node, so its children can go one by one. */
	for (; node->kind == NODE_INNER && node->count > 0; node->count--)
		if (!tree_release_some(&((Inner *) node)->children[node->count - 1], budget))
			return false;
	for (int row = 0; node->kind == NODE_LEAF && row < node->count; row++)
		*budget -= leaf_long_id((const Leaf *) node, row) != 0;
	*link = 0;
	(*budget)--;
	node_release(ref);
	return true;
}
