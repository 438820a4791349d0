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
slot_void(Slot *slot, BuildReason reason)
{
	if (slot->has_boards || slot->need == REASON_NONE)
		slot->need = reason;
	slot->has_boards = false;
	slot->condemned = false;
	slot->not_before = 0;
	slot_note_activity(slot);
	directory_free(&slot->directory);
	shared_buffer_free(&slot->recent);
	control_wake_launcher();
}

/* Discards the boards because a change could not be applied to them. */
void
slot_void_after(Slot *slot, DirectoryResult result)
{
	bool fault = result == DIRECTORY_ENTRY_MISSING;

	if (fault)
		control_count_fault(metric_key_database(slot->key), metric_key_trigger(slot->key),
							"a commit removed an entry that its board did not count");
	slot_void(slot, fault ? REASON_FAULT : REASON_LOST_CHANGES);
}

void
build_history_set_error(BuildHistory *history, const char *message)
{
	strlcpy(history->error, message,
			pg_mbcliplen(message, (int) strlen(message), SLOT_ERROR_BYTES - 1) + 1);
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
