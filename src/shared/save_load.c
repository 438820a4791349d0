/*-------------------------------------------------------------------------
 *
 * save_load.c
 *	  Reading a metric's saved boards into shared memory.
 *
 * This is the first work of whoever settles the metric.  So commits wait in the
 * queue until the boards are there, and no reader finds a board missing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "board/dump.h"
#include "shared/apply.h"
#include "shared/control.h"
#include "shared/evict.h"
#include "shared/save.h"
#include "shared/save_file.h"

/* Reading so many bytes counts as much as applying one change. */
#define BYTES_PER_CHANGE 1024

/* Read a board's dump into a new block.  Return false, with no block, if that fails. */
static bool
read_block(SaveFile *file, Size size, SharedBlock *block)
{
	volatile bool done = false;

	if (!block_allocate(block, size))
		return false;
	PG_TRY();
	{
		done = board_undump(block_board(block), size, save_file_read, file);
	}
	PG_FINALLY();
	{
		if (!done)
			block_free(block);
	}
	PG_END_TRY();
	return done;
}

/* Put a board in the directory, in the state that it had.  False if it does not fit. */
static bool
install_board(SharedMetric *shared, SaveFile *file, const SavedBoard *saved, Label label)
{
	Directory *directory = &shared->directory;
	BoardNode *node = memory_has_room(saved->dump_size) ? directory_add(directory, label) : NULL;
	SharedBlock block = {0};

	if (node == NULL)
		return false;
	if (saved->block_size > 0 && !read_block(file, saved->block_size, &block))
	{
		directory_remove(directory, node);
		return false;
	}
	(void) apply_built_board(shared, label, &block);
	pg_atomic_write_u64(&node->used_at, saved->used_at);
	if (saved->stale_since != 0)
	{
		directory_set_stale(directory, node, saved->stale_since);
		directory_unlink(directory, node, LIST_UNINSPECTED);
		apply_want(directory, node, saved->reason);
	}
	return true;
}

/* Read the next board.  One that does not fit stays absent, as if it had been evicted. */
static void
load_board(SharedMetric *shared, SaveFile *file)
{
	SavedBoard saved;
	char *label;
	uint64 end;

	if (!save_file_read(file, &saved, sizeof(saved)))
		return;
	label = palloc(saved.label_length);
	end = file->total + saved.label_length + saved.dump_size;
	if (save_file_read(file, label, saved.label_length) &&
		!install_board(shared, file, &saved, (Label){label, saved.label_length}))
	{
		shared->saved.complete = false;
		if (save_file_read(file, NULL, end - file->total))
			pg_atomic_fetch_add_u64(&control->evictions, 1);
	}
	Assert(file->failed || file->total == end);
	pfree(label);
}

/* Load some boards, and note where the next one lies.  On failure, return false with errno. */
static bool
load_slice(SharedMetric *shared, int *budget)
{
	SavedBoards *saved = &shared->saved;
	SaveFile *file = save_file_open(control->save.stamp, saved->offset, saved->used);

	for (; saved->left > 0 && *budget > 0 && !file->failed; saved->left--)
	{
		uint64 start = file->total;

		load_board(shared, file);
		*budget -= 1 + (int) Min((file->total - start) / BYTES_PER_CHANGE, (uint64) *budget);
	}
	saved->offset = file->offset;
	saved->used = file->used;
	return save_file_close(file);
}

/*
 * Load a metric's saved boards until *budget is spent, and return true if none
 * is left.  If the file fails, this invalidates all of the metric's boards.
 */
bool
save_load_boards(SharedMetric *shared, int *budget)
{
	AssertLockedExclusive(shared);
	Assert(shared_is_loading(shared) && !shared->directory.complete);
	if (shared->saved.left > 0 && !load_slice(shared, budget))
	{
		int error = errno;

		ereport(LOG_SERVER_ONLY,
				errmsg("approx_rank is ignoring the saved boards of trigger %u in database %u",
					   metric_key_trigger(shared->key), metric_key_database(shared->key)),
				error != 0 ? errdetail("Could not read the file: %s.", strerror(error))
						   : errdetail("The file is damaged."));
		invalidate_all_boards(shared, REASON_STARTUP);
		return true;
	}
	if (shared->saved.left > 0)
		return false;

	/* Boards may have been evicted between the slices. */
	shared->directory.complete = shared->saved.complete && shared->directory.losses == 0;
	shared->saved = (SavedBoards){0};
	return true;
}
