/*-------------------------------------------------------------------------
 *
 * tree.h
 *	  A list as a counted, copy-on-write B+ tree.
 *
 * A Tree holds one reference to its root, and every node one to each of its
 * children.  A node is written only by a tree that alone can reach it, so
 * whoever holds a reference to a root reads a list that never changes.
 *
 * A change is a series of steps, each of which allocates at most one node, does
 * so before it writes anything, and leaves a valid tree.  Only the last step
 * changes the contents.  So the allocator may fail or longjmp at any time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TREE_H
#define APPROX_RANK_TREE_H

#include "entry/entry.h"
#include "tree/allocator.h"

/* How many entries a bulk load puts in a leaf. */
#define LEAF_LOADED 104

/* A longer byte id lies in a node of its own. */
#define LEAF_MAX_ID_BYTES 40

typedef struct Tree
{
	NodeRef root;  /* zero if there are no nodes */
	Size bytes;	   /* of all nodes */
	Size id_bytes; /* of all byte ids */
	uint32 entries;
	bool byte_ids;
	bool local; /* where new nodes go */

	/* A dense tree also counts ranks.  The other two say which entries share one. */
	bool dense : 1;
	bool rank_tie : 1;
	uint8 rank_bytes;
} Tree;

typedef enum TreeRemoval
{
	TREE_REMOVED,
	TREE_MISSING,  /* nothing changed; the tree has no such entry */
	TREE_NO_MEMORY /* nothing changed; the allocator gave no node */
} TreeRemoval;

/* An entry on its way into a leaf. */
typedef struct LeafRow
{
	BoardEntry entry;
	NodeRef long_id; /* the node that holds its id, or zero */
} LeafRow;

/* The state of a bulk load.  It owns no node. */
typedef struct TreeLoader
{
	Tree *tree;
	bool failed;
	Size missing;  /* bytes of the nodes that were left out after the failure */
	int to_insert; /* entries that go one by one into the last leaf */
	int count;	   /* entries that wait for the next leaf */
	LeafRow rows[LEAF_LOADED];
	char ids[LEAF_LOADED][LEAF_MAX_ID_BYTES];
} TreeLoader;

/* Adds up what a bulk load would allocate. */
typedef struct TreeMeasure
{
	Tree tree;				   /* stays empty */
	Size (*charge)(Size size); /* what an allocation counts for */
	Size bytes;
	Size leaves;
	int count;		  /* of the rows that wait for the next leaf */
	bool any_long_id; /* among them */
	LeafRow rows[LEAF_LOADED];
} TreeMeasure;

/* Returns an empty tree of the same kind. */
static inline Tree
tree_emptied(Tree tree)
{
	tree.root = 0;
	tree.bytes = tree.id_bytes = 0;
	tree.entries = 0;
	return tree;
}

/* tree_node.c */
extern void tree_retain(const Tree *tree);
extern void tree_release(Tree *tree);
extern bool tree_release_some(NodeRef *link, int *budget);

/* tree_read.c */
extern uint32 tree_better(const Tree *tree, BoardKey key);
extern uint32 tree_before(const Tree *tree, const BoardEntry *entry, bool *found);
extern void tree_read(const Tree *tree, uint32 first, int count, BoardEntry *out);

/* tree_dense.c */
extern uint32 tree_ranks(const Tree *tree, uint32 entries);

/* tree_write.c; false means that there was no memory, and the contents are as before. */
extern bool tree_insert(Tree *tree, const BoardEntry *entry);
extern TreeRemoval tree_remove(Tree *tree, const BoardEntry *entry);
extern bool tree_prepare_pop(Tree *tree);
extern void tree_pop(Tree *tree);

/* tree_load.c */
extern void tree_load_begin(TreeLoader *loader, Tree *tree);
extern void tree_load_entry(TreeLoader *loader, const BoardEntry *entry);
extern bool tree_load_flush(TreeLoader *loader);

/* tree_measure.c */
extern Size tree_measure_at_most(const Tree *tree, Size entries, Size id_bytes);
extern void tree_measure_begin(TreeMeasure *measure, const Tree *tree, Size (*charge)(Size size));
extern void tree_measure_entry(TreeMeasure *measure, const BoardEntry *entry);
extern Size tree_measure_end(TreeMeasure *measure);

#endif
