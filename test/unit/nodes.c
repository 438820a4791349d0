/*-------------------------------------------------------------------------
 *
 * nodes.c
 *	  An allocator of tree nodes that counts them, and fails on request.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "nodes.h"

static int64 live;
static int64 live_bytes;
static _Thread_local int64 allocated[2];
static _Thread_local int64 refused;
static int64 limit = -1;
static jmp_buf *limit_escape;

static NodeRef
allocate_node(Size size, bool local)
{
	if (limit == 0)
	{
		refused++;
		if (limit_escape != NULL)
			longjmp(*limit_escape, 1);
		return 0;
	}
	if (limit > 0)
		limit--;
	allocated[local]++;
	__atomic_add_fetch(&live, 1, __ATOMIC_RELAXED);
	__atomic_add_fetch(&live_bytes, size, __ATOMIC_RELAXED);
	return (NodeRef) (uintptr_t) allocate(size) | local;
}

static void *
node_address(NodeRef ref)
{
	return (void *) (uintptr_t) (ref & ~(NodeRef) 1);
}

static void
free_node(NodeRef ref, Size size)
{
	__atomic_sub_fetch(&live, 1, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&live_bytes, size, __ATOMIC_RELAXED);
	free(memset(node_address(ref), 0xDD, size));
}

void
nodes_install(void)
{
	tree_set_allocator(&(NodeAllocator){allocate_node, free_node, node_address});
}

int64
nodes_live(void)
{
	return live;
}

int64
nodes_live_bytes(void)
{
	return live_bytes;
}

int64
nodes_allocated(bool local)
{
	return allocated[local];
}

int64
nodes_refused(void)
{
	return refused;
}

void
nodes_limit(int64 granted, jmp_buf *escape)
{
	limit = granted;
	limit_escape = escape;
}

void
nodes_unlimit(void)
{
	nodes_limit(-1, NULL);
}
