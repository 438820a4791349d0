/*-------------------------------------------------------------------------
 *
 * allocator.h
 *	  Where the nodes of trees get their memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ALLOCATOR_H
#define APPROX_RANK_ALLOCATOR_H

/* Names a tree's node.  Zero is none; the lowest bit is set for a local node. */
typedef uint64 NodeRef;

#define NODE_REF_IS_LOCAL(ref) (((ref) &1) != 0)

/*
 * Where nodes come from.  allocate() gives MAXALIGNed memory; it may return
 * zero or longjmp, and either way the tree stays valid and nothing leaks.
 * free() gets the size that was asked for.  free() and address() must not
 * fail, and a node's address must not change while the node lives.
 */
typedef struct NodeAllocator
{
	NodeRef (*allocate)(Size size, bool local);
	void (*free)(NodeRef ref, Size size);
	void *(*address)(NodeRef ref);
} NodeAllocator;

/* Sets this process's allocator, before any tree is used.  The struct is copied. */
extern void tree_set_allocator(const NodeAllocator *allocator);

#endif
