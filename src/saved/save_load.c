/*-------------------------------------------------------------------------
 *
 * save_load.c
 *	  Reading a metric's saved boards into shared memory.
 *
 * The launcher loads every metric when it starts, and a reader that comes sooner loads
 * its own, as the first step of a build.  Until a metric is loaded, none of its boards
 * is served and its commits wait in the queue.
 *
 * One process loads a metric at a time, under the metric's build lock.  It reads each
 * board without the boards lock, and takes that only to install the board and to note
 * where the next one lies.  So after a cancel, the next process carries on from there.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "storage/lock.h"

#include "board/dump.h"
#include "metric/catalog.h"
#include "saved/save.h"
#include "saved/save_file.h"
#include "shared/apply.h"
#include "shared/control.h"
#include "shared/registry.h"

/* A load of one metric */
typedef struct Load
{
	MetricKey key;
	SaveFile *file;

	/* The board in hand */
	SavedBoard saved;
	Label label;
	SharedBlock block;
	bool fits;
} Load;

/* Return a metric with its boards lock held exclusively, or NULL if it has nothing to load. */
static SharedMetric *
lock_if_loading(MetricKey key)
{
	SharedMetric *shared = registry_lock(key);

	if (shared == NULL || shared_is_loading(shared))
		return shared;
	shared_unlock(shared);
	return NULL;
}

/* Give up what is left of a metric's saved boards, so that all of its boards are built. */
static void
give_up(MetricKey key, const char *why)
{
	SharedMetric *shared = lock_if_loading(key);

	if (shared == NULL)
		return;
	invalidate_saved_boards(shared, why);
	shared_unlock(shared);
}

/* Will CHECK_FOR_INTERRUPTS() end the statement or the process? */
static bool
is_interrupted(void)
{
	return (QueryCancelPending || ProcDiePending) && INTERRUPTS_CAN_BE_PROCESSED();
}

/* A DumpReader.  That may raise no error, so it stops a long tree by returning false. */
static bool
read_unless_interrupted(void *file, void *bytes, Size size)
{
	return !is_interrupted() && save_file_read(file, bytes, size);
}

/* Read the next board, or pass over it if it does not fit.  False if it could not be read. */
static bool
read_board(Load *load)
{
	SaveFile *file = load->file;
	const SavedBoard *saved = &load->saved;
	char *label;
	uint64 end;

	if (!save_file_read(file, &load->saved, sizeof(SavedBoard)))
		return false;
	label = palloc(saved->label_length);
	load->label = (Label){.bytes = label, .length = saved->label_length};
	end = file->total + saved->label_length + saved->dump_size;
	load->fits =
		save_file_read(file, label, saved->label_length) && memory_has_room(saved->dump_size);
	if (load->fits && saved->block_size > 0)
		load->fits = block_allocate(&load->block, saved->block_size) &&
					 board_undump(block_board(&load->block), saved->block_size,
								  read_unless_interrupted, file);
	if (!load->fits)
		block_free(&load->block);
	return !is_interrupted() && save_file_read(file, NULL, end - file->total);
}

/* Put the board in hand in the directory, in the state that it had.  False if memory is short. */
static bool
install_board(SharedMetric *shared, Load *load)
{
	Directory *directory = &shared->directory;
	BoardNode *node;

	if (!apply_built_board(shared, load->label, &load->block))
		return false;
	node = directory_find(directory, load->label);
	pg_atomic_write_u64(&node->used_at, load->saved.used_at);
	if (load->saved.stale_since != 0)
	{
		directory_set_stale(directory, node, load->saved.stale_since);
		directory_unlink(directory, node, LIST_UNINSPECTED);
		apply_want(directory, node, load->saved.reason);
	}
	return true;
}

/*
 * Load the next board, and return true if there is another to load.  One that does
 * not fit stays absent, as if it had been evicted.
 */
static bool
load_board(Load *load)
{
	SharedMetric *shared = read_board(load) ? lock_if_loading(load->key) : NULL;
	bool more;

	if (shared == NULL)
		return false;
	if (!load->fits || !install_board(shared, load))
	{
		shared->saved.skipped++;
		pg_atomic_fetch_add_u64(&control->evictions, 1);
	}
	shared->saved.offset = load->file->offset;
	shared->saved.used = load->file->used;
	more = --shared->saved.left > 0;
	shared_unlock(shared);
	block_free(&load->block);
	pfree(unconstify(char *, load->label.bytes));
	return more;
}

/*
 * Load boards from a place in the file, until none is left or an interrupt is pending.
 * Any error is final: trying again would keep the launcher from all other work.
 */
static void
load_boards(MetricKey key, SavedBoards from)
{
	Load *load = palloc0(sizeof(Load));

	load->key = key;
	PG_TRY();
	{
		load->file = save_file_open(control->save.stamp, from.offset, from.used);
		while (load_board(load))
			continue;
	}
	PG_CATCH();
	{
		LWLockReleaseAll();
		block_free(&load->block);
		give_up(key, "An error interrupted their loading.");
		PG_RE_THROW();
	}
	PG_END_TRY();
	block_free(&load->block);
	if (!save_file_close(load->file))
		give_up(key,
				errno != 0 ? psprintf("Could not read the file: %m.") : "The file is damaged.");
	pfree(load);
}

/* Let a metric be served and settled, now that all of its saved boards have been read. */
static void
finish_loading(SharedMetric *shared)
{
	Directory *directory = &shared->directory;

	if (shared->saved.skipped > 0)
		ereport(
			LOG_SERVER_ONLY,
			errmsg("approx_rank is ignoring %u of the saved boards of trigger %u in database %u",
				   shared->saved.skipped, metric_key_trigger(shared->key),
				   metric_key_database(shared->key)),
			errdetail("They do not fit in approx_rank.max_memory."));

	/* Boards that were loaded may also have been evicted since. */
	directory->complete =
		shared->saved.complete && shared->saved.skipped == 0 && directory->losses == 0;
	shared->saved = (SavedBoards){0};
	shared_note_activity(shared);
}

/* Load a metric's saved boards, if it has any, or wait for the process that is loading them. */
void
save_load_metric(MetricKey key)
{
	SharedMetric *shared = lock_if_loading(key);
	LOCKTAG tag;

	if (likely(shared == NULL))
		return;
	shared_unlock(shared);
	SET_LOCKTAG_OBJECT(tag, metric_key_database(key), TriggerRelationId, metric_key_trigger(key),
					   BUILD_LOCK_SUBID);
	(void) LockAcquire(&tag, ExclusiveLock, false, false);
	while ((shared = lock_if_loading(key)) != NULL)
	{
		SavedBoards from = shared->saved;

		if (from.left == 0)
			finish_loading(shared);
		shared_unlock(shared);
		if (from.left > 0)
			load_boards(key, from);
		CHECK_FOR_INTERRUPTS();
	}
	LockRelease(&tag, ExclusiveLock, false);
}

/* Load all metrics, and remove the file, which is then of no more use. */
void
save_load_all(void)
{
	int position = 0;
	MetricKey key;

	while (registry_next(&position, InvalidOid, &key) != NULL)
		save_load_metric(key);
	(void) save_file_remove(SEALED_FILE);
}
