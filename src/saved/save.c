/*-------------------------------------------------------------------------
 *
 * save.c
 *	  Writing all boards to the working file, as the server stops.
 *
 * The file is not yet trusted: save_seal.c decides that once every process has gone.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sys/statvfs.h>

#include "access/twophase.h"
#include "access/xlog.h"
#include "utils/timestamp.h"

#include "board/dump.h"
#include "saved/save.h"
#include "saved/save_file.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "shared/settings.h"
#include "shared/settle.h"
#include "shared/unqueued.h"
#include "util/compat.h"

/* So many WAL segments of disk space are left to the shutdown checkpoint and the next start. */
#define SPARE_SEGMENTS 4

/* Can the boards be written without leaving the server short of disk space? */
static bool
disk_has_room(void)
{
	struct statvfs disk;

	return statvfs(SAVE_DIRECTORY, &disk) == 0 &&
		   (uint64) disk.f_bavail * disk.f_frsize >=
			   memory_used() + SPARE_SEGMENTS * (uint64) wal_segment_size;
}

/* Write one board: its SavedBoard, its label and its dump. */
static void
write_board(SaveFile *file, BoardNode *node)
{
	const Board *board = block_board(&node->block);
	SavedBoard saved = {.block_size = board != NULL ? board_size(board) : 0,
						.dump_size = board != NULL ? board_memory(board) : 0,
						.used_at = (TimestampTz) pg_atomic_read_u64(&node->used_at),
						.stale_since = node->stale_since,
						.label_length = node->label_length,
						.reason = node->reason};

	save_file_write(file, &saved, sizeof(saved));
	save_file_write(file, node->label, node->label_length);
	if (board != NULL)
		board_dump(board, save_file_write, file);
}

/* Write a settled metric's stream, and fill in its zeroed entry for the index. */
static void
write_metric(SaveFile *file, const SharedMetric *shared, SavedMetric *saved)
{
	const Directory *directory = &shared->directory;
	BoardNode *nodes[SLICE_NODES];

	AssertLocked(shared);
	saved->key = shared->key;
	saved->fingerprint = shared->fingerprint;
	saved->spec = directory->spec;
	saved->labelled = directory->labelled;
	saved->need = shared->need;
	saved->boards.offset = file->offset;
	saved->boards.left = directory->nodes;
	saved->boards.complete = directory->complete;
	for (uint64 cursor = 0; cursor < DIRECTORY_END && !file->failed;)
	{
		int count = directory_slice(directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);

		for (int i = 0; i < count; i++)
			write_board(file, nodes[i]);
	}
	save_file_end_stream(file);
}

/* Write each metric that knows anything of its boards, and return their number. */
static int
write_metrics(SaveFile *file, SavedMetric *saved)
{
	int count = 0;
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	while ((shared = registry_next(&position, InvalidOid, &key)) != NULL)
	{
		if (!settle_and_lock(shared, key, LW_SHARED))
			continue;
		if (shared->condemned == 0 && (shared->directory.nodes > 0 || shared->directory.complete))
			write_metric(file, shared, &saved[count++]);
		shared_unlock(shared);
	}
	return count;
}

/* Write the file, and note in "save" where its index is.  On failure, return false with errno. */
static bool
write_file(SaveState *save)
{
	UnqueuedXact *prepared = palloc(max_prepared_xacts * sizeof(UnqueuedXact));
	SavedMetric *metrics = palloc0(MAX_METRICS * sizeof(SavedMetric));
	SaveFile *file = save_file_create(save->stamp);
	SavedIndex index;

	index.prepared = unqueued_list_prepared(prepared);
	index.metrics = write_metrics(file, metrics);
	save->index = file->offset;
	save_file_write(file, &index, sizeof(index));
	save_file_write(file, prepared, index.prepared * sizeof(UnqueuedXact));
	save_file_write(file, metrics, index.metrics * sizeof(SavedMetric));
	save_file_end_stream(file);
	return save_file_close(file);
}

/* Write the boards, or log why not.  The caller is in a transaction, and has taken a snapshot. */
void
save_boards(void)
{
	SaveState save = {.stamp = GetCurrentTimestamp(), .attempted = true, .written = true};

	/* This comes first, so that the boards hold every commit that it counts. */
	LWLockAcquire(ProcArrayLock, LW_SHARED);
	save.completions = TransamVariables->xactCompletionCount;
	LWLockRelease(ProcArrayLock);

	/* Some boards may still lie in the last shutdown's file. */
	save_load_all();
	settle_all_metrics(InvalidOid);
	control->save.attempted = true;
	if (registry_count() == 0)
		return;
	errno = ENOSPC;
	if (disk_has_room() && write_file(&save))
	{
		control->save = save;
		return;
	}
	ereport(LOG, errcode_for_file_access(),
			errmsg("approx_rank could not save its boards in file \"%s\": %m", WORKING_FILE),
			errdetail("They will be built after the next start."));
	(void) save_file_remove(WORKING_FILE);
}
