/*-------------------------------------------------------------------------
 *
 * tree_load.c
 *	  Building a tree from entries that come in list order.
 *
 * Entries wait until they fill a leaf.  One with a long id cannot wait, since
 * nothing would own its id's node if the caller failed; it and the rest of its
 * leaf are inserted one by one.  Once the allocator has refused, the loader
 * only adds up what the remaining nodes would take.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

/* Starts to load an empty tree. */
void
tree_load_begin(TreeLoader *loader, Tree *tree)
{
	Assert(tree->root == 0);
	memset(loader, 0, offsetof(TreeLoader, rows));
	loader->tree = tree;
}

/* Puts the waiting entries into the tree.  False if any node of this load was refused. */
bool
tree_load_flush(TreeLoader *loader)
{
	Tree *tree = loader->tree;

	if (loader->count == 0)
		return !loader->failed;
	if (!loader->failed && tree_append_leaf(tree, loader->rows, loader->count))
	{
		for (int row = 0; tree->byte_ids && row < loader->count; row++)
			tree->id_bytes += loader->rows[row].entry.id.length;
	}
	else
	{
		loader->failed = true;
		loader->missing += leaf_size_for(tree, loader->rows, loader->count);
		loader->missing += inner_size(tree) * loader->count / LEAF_LOADED / INNER_JOINED;
	}
	loader->count = 0;
	return !loader->failed;
}

/* Adds an entry that sorts before none of the earlier ones.  Its id is copied. */
void
tree_load_entry(TreeLoader *loader, const BoardEntry *entry)
{
	bool is_long = entry->id.length > LEAF_MAX_ID_BYTES;
	LeafRow *row;

	if (is_long && !loader->failed && loader->to_insert == 0)
	{
		loader->to_insert = LEAF_LOADED - loader->count;
		tree_load_flush(loader);
	}
	if (loader->to_insert > 0 && !loader->failed)
	{
		loader->to_insert--;
		if (tree_insert(loader->tree, entry))
			return;
		loader->failed = true;
	}

	row = &loader->rows[loader->count];
	*row = (LeafRow){*entry, 0};
	if (is_long)
	{
		loader->missing += long_id_size(entry->id.length);
		row->entry.id.bytes = NULL;
	}
	else if (entry->id.length > 0)
		row->entry.id.bytes = memcpy(loader->ids[loader->count], entry->id.bytes, entry->id.length);
	if (++loader->count == LEAF_LOADED)
		tree_load_flush(loader);
}
