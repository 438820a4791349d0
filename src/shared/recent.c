/*-------------------------------------------------------------------------
 *
 * recent.c
 *	  The latest settled changes of a metric with several boards.
 *
 * A statement copies each board when it first needs it.  These changes take a
 * later copy back to the moment of the first, so that a commit which moves an
 * entry between boards is seen whole.  They are few and short-lived: past them,
 * a board is served as it is now, since the only other way is a table scan.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/memory.h"
#include "shared/recent.h"

/* The older half goes when there are more. */
#define MAX_RECENT_BYTES ((Size) 256 * 1024)
#define RECENT_LIFETIME (10 * USECS_PER_SEC)

/* One commit's changes follow.  The last record is of SharedMetric.commits. */
typedef struct Record
{
	uint64 commit;
	Size length; /* with this header */
} Record;

static void
drop_older_half(SharedBuffer *recent)
{
	char *data = memory_address(recent->data);
	Size offset = 0;

	while (offset < recent->length && recent->length - offset > MAX_RECENT_BYTES / 2)
		offset += ((const Record *) (data + offset))->length;
	recent->length -= offset;
	memmove(data, data + offset, recent->length);
}

/* Boards come first when memory is short. */
static bool
make_room(SharedBuffer *recent, Size length)
{
	if (length > MAX_RECENT_BYTES / 2)
		return false;
	if (recent->length + length > MAX_RECENT_BYTES)
		drop_older_half(recent);
	return length <= recent->capacity - recent->length ||
		   (memory_used() + 2 * MAX_RECENT_BYTES < memory_allowed() / 4 * 3 &&
			shared_buffer_reserve(recent, memory_address(recent->data), length));
}

/* Call for each commit that is applied to the boards, once it is counted. */
void
recent_add(SharedMetric *shared, const Change *changes, Size length)
{
	Record *record;

	shared->recent_seen_at = 0;
	if (!make_room(&shared->recent, sizeof(Record) + length))
	{
		shared_buffer_free(&shared->recent);
		return;
	}
	record = (Record *) ((char *) memory_address(shared->recent.data) + shared->recent.length);
	*record = (Record){shared->commits, sizeof(Record) + length};
	memcpy(record + 1, changes, length);
	shared->recent.length += record->length;
}

/* The reverse of a board's changes since SharedMetric.commits was "moment", if known. */
Change *
recent_undo(const SharedMetric *shared, Label label, uint64 moment, Size *length)
{
	const char *data = memory_address(shared->recent.data);
	const Record *record = (const Record *) data;
	char *undo;

	*length = 0;
	if (shared->recent.length == 0 || record->commit > moment + 1)
		return NULL;
	undo = palloc(shared->recent.length);
	for (Size offset = 0; offset < shared->recent.length; offset += record->length)
	{
		const Change *end;

		record = (const Record *) (data + offset);
		end = (const Change *) (data + offset + record->length);
		for (const Change *change = (const Change *) (record + 1);
			 record->commit > moment && change < end; change = change_next(change))
			if (label_equal(change_label(change), label))
			{
				Change *reverse = memcpy(undo + *length, change, change_size(change));

				reverse->adds = !change->adds;
				*length += change_size(change);
			}
	}
	return (Change *) undo;
}

/* An idle metric keeps none. */
void
recent_expire(SharedMetric *shared, TimestampTz now)
{
	if (shared->recent_seen_at == 0)
		shared->recent_seen_at = now;
	else if (now - shared->recent_seen_at > RECENT_LIFETIME)
		shared_buffer_free(&shared->recent);
}
