/*-------------------------------------------------------------------------
 *
 * shared_metric.c
 *	  Discarding a slot's boards, and growing its buffers.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "shared/control.h"
#include "shared/memory.h"
#include "shared/shared_metric.h"

#define FIRST_BUFFER_BYTES 4096

/* Discards the boards.  This is always safe: the next reader builds them anew. */
void
shared_invalidate(SharedMetric *shared, BuildReason reason)
{
	if (shared->has_boards || shared->need == REASON_NONE)
		shared->need = reason;
	shared->has_boards = false;
	shared->condemned = false;
	shared->not_before = 0;
	shared_note_activity(shared);
	directory_free(&shared->directory);
	shared_buffer_free(&shared->recent);
	control_wake_launcher();
}

/* Discards the boards because a change could not be applied to them. */
void
shared_invalidate_after(SharedMetric *shared, DirectoryResult result)
{
	bool fault = result == DIRECTORY_ENTRY_MISSING;

	if (fault)
		control_count_fault(metric_key_database(shared->key), metric_key_trigger(shared->key),
							"a commit removed an entry that its board did not count");
	shared_invalidate(shared, fault ? REASON_FAULT : REASON_LOST_CHANGES);
}

void
build_history_set_error(BuildHistory *history, const char *message)
{
	strlcpy(history->error, message,
			pg_mbcliplen(message, (int) strlen(message), BUILD_ERROR_BYTES - 1) + 1);
}

/* Moves "contents" to a larger allocation with room for "more" bytes. */
bool
shared_buffer_reserve(SharedBuffer *buffer, const void *contents, Size more)
{
	SharedBuffer old = *buffer;
	Size capacity = Max(2 * old.length + more, FIRST_BUFFER_BYTES);
	dsa_pointer data = memory_allocate(capacity);

	if (!DsaPointerIsValid(data))
		return false;
	if (old.length > 0)
		memcpy(memory_address(data), contents, old.length);
	buffer->data = data;
	buffer->capacity = capacity;
	shared_buffer_free(&old);
	return true;
}

void
shared_buffer_free(SharedBuffer *buffer)
{
	SharedBuffer old = *buffer;

	*buffer = (SharedBuffer){InvalidDsaPointer, 0, 0};
	if (DsaPointerIsValid(old.data))
		memory_free(old.data, old.capacity);
}
