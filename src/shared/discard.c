/*-------------------------------------------------------------------------
 *
 * discard.c
 *	  Freeing large trees and whole directories later, a slice at a time.
 *
 * Freeing millions of nodes takes seconds, which nobody may spend under a boards
 * lock.  So they are only put on a list, and still count as used.  The launcher frees
 * them, and so does any process that runs short of memory first.
 *
 * Memory may be full when something is discarded, so its place in the list is one of
 * its own allocations, overwritten.  It stays listed while it is being freed, so after
 * an error or a cancel the next process carries on.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "board/board.h"
#include "shared/control.h"
#include "shared/directory.h"
#include "shared/discard.h"

/* A tree of so many bytes, or a directory of so many boards, is simply freed at once. */
#define SMALL_TREE_BYTES 1024
#define FEW_BOARDS 64

/* Its node and its block */
#define ALLOCATIONS_PER_BOARD 2

/* A tree, or the nodes of a directory.  It overwrites the tree's block, or one of the nodes. */
typedef struct Discarded
{
	dsa_pointer next;
	Size size; /* of the allocation in which this lies */
	NodeRef root;
	HashTable nodes;
} Discarded;

StaticAssertDecl(sizeof(Discarded) <= BOARD_MIN_SIZE &&
					 sizeof(Discarded) <= offsetof(BoardNode, label),
				 "a Discarded must fit in what it overwrites");

/* There are two lists so that discarding never waits for a process that is freeing. */
typedef struct DiscardLists
{
	dsa_pointer_atomic arrived; /* anyone adds to it, by compare-and-exchange */
	LWLock lock;				/* held for a slice of freeing */
	dsa_pointer_atomic taken;	/* changed under the lock, like all that it leads to */
} DiscardLists;

static DiscardLists *lists;

/* Return how much of the main shared segment this file needs. */
Size
discard_shmem_size(void)
{
	return CACHELINEALIGN(sizeof(DiscardLists));
}

/* Set up the empty lists, or find them. */
void
discard_shmem_init(void)
{
	bool found;

	lists = ShmemInitStruct("approx_rank discarded", discard_shmem_size(), &found);
	if (found)
		return;
	dsa_pointer_atomic_init(&lists->arrived, InvalidDsaPointer);
	dsa_pointer_atomic_init(&lists->taken, InvalidDsaPointer);
	LWLockInitialize(&lists->lock, control->tranches[TRANCHE_MEMORY]);
}

/* Write "contents" over an allocation that nobody else can reach, and list it. */
static void
add_to_list(dsa_pointer pointer, Discarded contents)
{
	Discarded *discarded = memory_address(pointer);

	*discarded = contents;
	discarded->next = dsa_pointer_atomic_read(&lists->arrived);
	while (!dsa_pointer_atomic_compare_exchange(&lists->arrived, &discarded->next, pointer))
		continue;
	control_wake_launcher();
}

/* Like block_free(), but leave a large tree to be freed later. */
void
discard_block(SharedBlock *block)
{
	const Board *board = block_board(block);
	SharedBlock old = *block;

	if (board == NULL || board_memory(board) - board_size(board) <= SMALL_TREE_BYTES)
	{
		block_free(block);
		return;
	}
	*block = (SharedBlock){0};
	add_to_list(old.pointer, (Discarded){.size = old.size, .root = board_root(board)});
}

/* Take one node out of a table and discard its block.  Return the node, or NULL if none is left. */
static BoardNode *
pop_node(HashTable *nodes)
{
	BoardNode *node = memory_address(hash_table_pop(nodes));

	if (node != NULL)
		discard_block(&node->block);
	return node;
}

/* Free a table's nodes until *budget is spent, and return true if none is left. */
static bool
free_nodes(HashTable *nodes, int *budget)
{
	for (; *budget > 0; *budget -= ALLOCATIONS_PER_BOARD)
	{
		const BoardNode *node = pop_node(nodes);

		if (node == NULL)
			return true;
		memory_free(node->self, node_size(node->label_length));
	}
	return false;
}

/* Have a table of BoardNodes freed, with their blocks.  It must be in no directory any more. */
void
discard_nodes(HashTable nodes)
{
	int budget = FEW_BOARDS * ALLOCATIONS_PER_BOARD;
	const BoardNode *node;

	if (!free_nodes(&nodes, &budget) && (node = pop_node(&nodes)) != NULL)
		add_to_list(node->self, (Discarded){.size = node_size(node->label_length), .nodes = nodes});
}

/* Free listed memory until the budget is spent.  The caller holds the lock. */
static void
free_listed(int budget)
{
	while (budget > 0)
	{
		dsa_pointer pointer = dsa_pointer_atomic_read(&lists->taken);
		Discarded *discarded;

		/* Move what has arrived to the other list, so that it is always in at least one. */
		if (!DsaPointerIsValid(pointer))
		{
			pointer = dsa_pointer_atomic_read(&lists->arrived);
			do
				dsa_pointer_atomic_write(&lists->taken, pointer);
			while (
				!dsa_pointer_atomic_compare_exchange(&lists->arrived, &pointer, InvalidDsaPointer));
		}
		discarded = memory_address(pointer);
		if (discarded == NULL || !tree_release_some(&discarded->root, &budget) ||
			!free_nodes(&discarded->nodes, &budget))
			return;
		dsa_pointer_atomic_write(&lists->taken, discarded->next);
		memory_free(pointer, discarded->size);
		budget--;
	}
}

/*
 * Free about so many discarded allocations, at most DISCARD_SLICE.  Return false if
 * nothing was waiting to be freed.  The caller may hold a boards lock.
 */
bool
discard_free_some(int count)
{
	if (!DsaPointerIsValid(dsa_pointer_atomic_read(&lists->arrived)))
	{
		pg_read_barrier();
		if (!DsaPointerIsValid(dsa_pointer_atomic_read(&lists->taken)))
			return false;
	}

	/* If another process is at it, the slice that we wait for serves as well as our own. */
	if (LWLockAcquireOrWait(&lists->lock, LW_EXCLUSIVE))
	{
		free_listed(count);
		LWLockRelease(&lists->lock);
	}
	return true;
}
