/*-------------------------------------------------------------------------
 *
 * tree_node.h
 *	  The nodes of a tree, private to the tree's files.
 *
 * A leaf holds rows of equal width.  Each column is stored as its distance from
 * a base, in as few bytes as the leaf's values need.  How many rows a leaf may
 * hold does not depend on their width; the size of its allocation does.
 *
 * An inner node holds, for each child, a count of entries and a fence.  No node
 * is empty, except for a root leaf that a failed insertion left behind.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TREE_NODE_H
#define APPROX_RANK_TREE_NODE_H

#include "port/pg_bswap.h"
#include "tree/tree.h"

/*
 * Before a removal, a node with at most MIN items joins a neighbour if the two
 * have at most JOINED, and else takes some of the neighbour's.  Half of JOINED
 * must be more than MIN.
 */
#define LEAF_MAX 112
#define LEAF_JOINED 104
#define LEAF_MIN 48
#define INNER_MAX 56
#define INNER_JOINED 48
#define INNER_MIN 20

/* Ample for 2^32 entries in nodes that are as empty as they may be. */
#define TREE_MAX_LEVELS 12

typedef enum NodeKind
{
	NODE_LEAF,
	NODE_INNER,
	NODE_LONG_ID
} NodeKind;

typedef struct Node
{
	uint32 references; /* only ever accessed atomically */
	uint32 size;	   /* as allocated */
	uint16 count;	   /* of rows or children */
	uint8 kind;
} Node;

typedef struct LongId
{
	Node node;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} LongId;

typedef enum LeafColumn
{
	COLUMN_KEY,
	COLUMN_TIE,
	COLUMN_TIE_IS_NULL,
	COLUMN_ID, /* a number id, or a byte id's length */
	LEAF_COLUMNS
} LeafColumn;

/* A row has its columns, then a byte id or the NodeRef of a long one. */
typedef struct Leaf
{
	Node node;
	uint8 row_size;
	bool byte_ids;
	uint8 offsets[LEAF_COLUMNS + 1]; /* of each column in a row, and of the byte id */
	uint64 bases[LEAF_COLUMNS];
	char rows[FLEXIBLE_ARRAY_MEMBER]; /* and eight spare bytes, as columns are read by words */
} Leaf;

/*
 * An entry cut down to three words, which sort as entries do, except that
 * different entries may have equal fences.  A child's fence is at or after
 * that of every entry in the children before it, and at or before that of its
 * own entries.  The first child's fence is not used.
 */
typedef struct Fence
{
	BoardKey key;
	uint64 tie;
	uint64 id;
} Fence;

/* Separate arrays, so that a search by key or by place reads few cache lines. */
typedef struct Inner
{
	Node node;
	BoardKey keys[INNER_MAX];
	uint32 ends[INNER_MAX]; /* entries in this child and those before it */
	NodeRef children[INNER_MAX];
	uint64 ties[INNER_MAX];
	uint64 ids[INNER_MAX];
} Inner;

/* An inner node of a dense tree.  tree_dense.c keeps its counts. */
typedef struct DenseInner
{
	Inner inner;
	uint32 ranks[INNER_MAX];   /* different ones in this child and those before it */
	bool continues[INNER_MAX]; /* the child begins with the last rank of the one before */
} DenseInner;

/* The way from the root, at depth zero, to a row. */
typedef struct TreePath
{
	int depth; /* of the leaf */
	uint32 place;
	Node *nodes[TREE_MAX_LEVELS];
	int positions[TREE_MAX_LEVELS]; /* of the child, or of the row */
} TreePath;

extern NodeAllocator node_allocator;

/* Returns a node's address in this process. */
static inline Node *
node_at(NodeRef ref)
{
	return node_allocator.address(ref);
}

/* The entries in the children before this one. */
static inline uint32
inner_before(const Inner *inner, int child)
{
	return child > 0 ? inner->ends[child - 1] : 0;
}

/* Returns the size of a tree's inner nodes. */
static inline Size
inner_size(const Tree *tree)
{
	return tree->dense ? sizeof(DenseInner) : sizeof(Inner);
}

/* Is this node a DenseInner? */
static inline bool
inner_is_dense(const Inner *inner)
{
	return inner->node.size == sizeof(DenseInner);
}

/* The ranks that end before a child begins. */
static inline uint32
dense_before(const DenseInner *dense, int child)
{
	return child > 0 ? dense->ranks[child - 1] - dense->continues[child] : 0;
}

/* Returns the address of a row. */
static inline char *
leaf_row(const Leaf *leaf, Size row)
{
	return unconstify(char *, &leaf->rows[0]) + row * leaf->row_size;
}

/* Converts between the machine's byte order and least significant first. */
static inline uint64
little_endian(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	return pg_bswap64(word);
#else
	return word;
#endif
}

/* The greatest number that fits in 0 to 8 bytes. */
static inline uint64
width_mask(int width)
{
	static const uint64 masks[] = {0,
								   0xFF,
								   0xFFFF,
								   0xFFFFFF,
								   0xFFFFFFFF,
								   PG_UINT64_MAX >> 24,
								   PG_UINT64_MAX >> 16,
								   PG_UINT64_MAX >> 8,
								   PG_UINT64_MAX};

	return masks[width];
}

/* Returns the greatest distance from its base that a column can hold. */
static inline uint64
leaf_mask(const Leaf *leaf, LeafColumn column)
{
	return width_mask(leaf->offsets[column + 1] - leaf->offsets[column]);
}

/* Returns a row's value in a column. */
static inline uint64
leaf_value(const Leaf *leaf, Size row, LeafColumn column)
{
	uint64 word;

	memcpy(&word, leaf_row(leaf, row) + leaf->offsets[column], sizeof(word));
	return leaf->bases[column] + (little_endian(word) & leaf_mask(leaf, column));
}

/* The node that holds a row's id, or zero. */
static inline NodeRef
leaf_long_id(const Leaf *leaf, int row)
{
	NodeRef ref = 0;

	if (leaf->byte_ids && leaf_value(leaf, row, COLUMN_ID) > LEAF_MAX_ID_BYTES)
		memcpy(&ref, leaf_row(leaf, row) + leaf->offsets[LEAF_COLUMNS], sizeof(ref));
	return ref;
}

/* Returns the size of the node for an id of this length. */
static inline Size
long_id_size(uint32 length)
{
	return offsetof(LongId, bytes) + (Size) length;
}

/* tree_node.c */
extern Node *node_new(Tree *tree, NodeKind kind, Size size, NodeRef *ref);
extern void node_retain(NodeRef ref);
extern void node_release(NodeRef ref);
extern void node_drop(Tree *tree, NodeRef ref);
extern Node *node_make_writable(const Tree *tree, NodeRef *link, Node *node);

/* tree_leaf.c */
extern void leaf_read(const Leaf *leaf, int first, int count, BoardEntry *out);
extern void leaf_unpack(const Leaf *leaf, int first, int count, LeafRow *out);
extern Size leaf_size_for(const Tree *tree, const LeafRow *rows, int count);
extern NodeRef leaf_new(Tree *tree, const LeafRow *rows, int count, const BoardEntry *coming);
extern bool leaf_accepts(const Leaf *leaf, const BoardEntry *entry);
extern bool leaf_is_roomy(const Leaf *leaf);
extern void leaf_insert(Leaf *leaf, int row, const LeafRow *inserted);
extern void leaf_delete(Leaf *leaf, int first, int count);

/* tree_read.c */
extern Fence fence_of(const Tree *tree, const BoardEntry *entry);
extern void tree_find_entry(const Tree *tree, const BoardEntry *entry, bool after_equal,
							TreePath *path);
extern void tree_find_place(const Tree *tree, uint32 place, TreePath *path);

/* tree_dense.c */
extern void dense_recount(const Tree *tree, Inner *inner, int first, int count);
extern void dense_leaf_appended(const Tree *tree, const TreePath *path);
extern bool dense_row_is_alone(const Tree *tree, const TreePath *path);
extern void dense_row_changed(const Tree *tree, const TreePath *path, int amount);

/* tree_write.c */
extern bool tree_append_leaf(Tree *tree, const LeafRow *rows, int count);

#endif
