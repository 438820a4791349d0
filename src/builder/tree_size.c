/*-------------------------------------------------------------------------
 *
 * tree_size.c
 *	  How much shared memory a board's tree will take, before any is allocated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "builder/tree_size.h"
#include "shared/memory.h"

/* Return an upper bound, without reading any entry. */
Size
tree_size_at_most(const BoardSpec *spec, const SortedBoard *board)
{
	Tree tree = board_empty_tree(spec);

	if (!board_spec_has_tree(spec))
		return 0;
	return tree_measure_at_most(&tree, board->listed, board->id_bytes);
}

/* An EntryConsumer that counts an entry. */
static void
measure_entry(void *state, const BoardEntry *entry)
{
	tree_measure_entry(state, entry);
}

/* Return what the tree's nodes will count for, by reading the listed entries once. */
Size
tree_size_measure(const BoardSpec *spec, const SortedBoard *board)
{
	Tree tree = board_empty_tree(spec);
	TreeMeasure measure;

	if (!board_spec_has_tree(spec))
		return 0;
	tree_measure_begin(&measure, &tree, memory_charge);
	board->send_entries(board->source, measure_entry, &measure);
	return tree_measure_end(&measure);
}
