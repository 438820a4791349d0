/*-------------------------------------------------------------------------
 *
 * reader.c
 *	  Reading the WAL that this server has replayed.
 *
 * PostgreSQL's own read_local_xlog_page() raises an error where a file has gone,
 * and cannot read the last segment of a promoted server's old timeline.  Here WAL
 * that cannot be read is an ordinary result.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/timeline.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "wal/reader.h"

/* A reader's buffers grow with the records, so it is not kept after one of more bytes. */
#define LARGE_RECORD_BYTES (256 * 1024)

/* This process's reader, which stays open from one statement to the next */
static struct
{
	MemoryContext context;
	XLogReaderState *state;
	Replayed replayed;
	TimeLineID through; /* its files are read; it has the same past as the one being replayed */
	File file;			/* or zero */
	XLogSegNo segment;
	TimeLineID opened_for; /* the timeline that was being replayed */
	bool busy;			   /* if found set, an error left the state half changed */
	bool temporary;		   /* it is not kept for the next slice */
	char problem[MAXPGPATH + 128];
} reader;

static void
close_file(void)
{
	File file = reader.file;

	reader.file = 0;
	if (file > 0)
		FileClose(file);
}

/* Return the timeline that a byte of WAL is on, in the history of a timeline. */
static TimeLineID
timeline_at(XLogRecPtr position, TimeLineID last)
{
	List *history = readTimeLineHistory(last);
	TimeLineID timeline = tliOfPointInHistory(position, history);

	list_free_deep(history);
	return timeline;
}

/*
 * Open a segment's file, which is named for the timeline that the segment ends on.
 * Promotion renames the last one if it is to be archived.
 */
static bool
open_file(XLogSegNo segment)
{
	char path[MAXPGPATH];
	char partial[MAXPGPATH + sizeof(".partial")];
	File file;

	close_file();
	XLogFilePath(path, timeline_at((segment + 1) * wal_segment_size - 1, reader.through), segment,
				 wal_segment_size);
	snprintf(partial, sizeof(partial), "%s.partial", path);
	file = PathNameOpenFile(path, O_RDONLY | PG_BINARY);
	if (file < 0 && errno == ENOENT)
		file = PathNameOpenFile(partial, O_RDONLY | PG_BINARY);
	if (file < 0)
	{
		snprintf(reader.problem, sizeof(reader.problem), "could not open file \"%s\": %m", path);
		return false;
	}
	reader.file = file;
	reader.segment = segment;
	reader.opened_for = reader.replayed.timeline;
	return true;
}

/* Read as much of a page as has been replayed, and return that length, or -1. */
static int
read_page(XLogReaderState *state, XLogRecPtr page, int needed, XLogRecPtr record, char *buffer)
{
	XLogSegNo segment = page / wal_segment_size;
	int length;

	if (page + needed > reader.replayed.end)
		return -1;
	if ((reader.file == 0 || reader.segment != segment ||
		 reader.opened_for != reader.replayed.timeline) &&
		!open_file(segment))
		return -1;
	length = (int) Min(reader.replayed.end - page, XLOG_BLCKSZ);
	if (FileRead(reader.file, buffer, length, (off_t) (page % wal_segment_size),
				 WAIT_EVENT_WAL_READ) == length)
		return length;
	snprintf(reader.problem, sizeof(reader.problem), "could not read file \"%s\"",
			 FilePathName(reader.file));
	return -1;
}

/* Give back the file and the memory. */
void
reader_close(void)
{
	close_file();
	reader.state = NULL;
	reader.busy = reader.temporary = false;
	if (reader.context != NULL)
		MemoryContextReset(reader.context);
}

/* Say that nothing more is to be read for now. */
void
reader_rest(void)
{
	if (reader.temporary)
		reader_close();
}

/* Return where the record starts that follows one which ends at a position. */
static XLogRecPtr
skip_page_header(XLogRecPtr position)
{
	if (position % wal_segment_size == 0)
		return position + SizeOfXLogLongPHD;
	return position % XLOG_BLCKSZ == 0 ? position + SizeOfXLogShortPHD : position;
}

/* Read the record at a position.  If that fails, close the reader and leave why in "problem". */
static bool
try_read(XLogRecPtr position)
{
	MemoryContext caller = MemoryContextSwitchTo(reader.context);
	const XLogRecord *record;
	char *message = NULL;

	reader.busy = true;
	reader.problem[0] = '\0';
	if (reader.state == NULL)
		reader.state =
			XLogReaderAllocate(wal_segment_size, NULL, XL_ROUTINE(.page_read = read_page), NULL);
	if (reader.state == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	if (reader.state->EndRecPtr != position)
		XLogBeginRead(reader.state, skip_page_header(position));
	record = XLogReadRecord(reader.state, &message);
	MemoryContextSwitchTo(caller);
	reader.busy = false;
	if (record != NULL)
	{
		/* Further on, a later timeline's file may part from what is replayed. */
		reader.temporary |=
			record->xl_tot_len > LARGE_RECORD_BYTES || reader.through != reader.replayed.timeline;
		return true;
	}
	if (reader.problem[0] == '\0')
		strlcpy(reader.problem, message != NULL && message[0] != '\0' ? message : "invalid record",
				sizeof(reader.problem));
	reader_close();
	return false;
}

/*
 * Return the record at a position before the end of what has been replayed.  It
 * lasts until the next call.  If it cannot be read, return NULL and say why.
 */
XLogReaderState *
reader_read(XLogRecPtr position, Replayed replayed, const char **problem)
{
	if (reader.context == NULL)
		reader.context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank WAL", ALLOCSET_SMALL_SIZES);
	if (reader.busy || (reader.temporary && reader.replayed.end != replayed.end))
		reader_close();
	reader.replayed = replayed;
	reader.through = replayed.timeline;

	/* A file that we have open may have been replaced by a longer one from the archive. */
	for (int tries = 0; tries < 2; tries++)
		if (try_read(position))
			return reader.state;

	/* An archive has a timeline's last records only in the first file of the next. */
	for (reader.through++; existsTimeLineHistory(reader.through); reader.through++)
		if (timeline_at(replayed.end - 1, reader.through) == replayed.timeline &&
			try_read(position))
			return reader.state;
	*problem = reader.problem;
	return NULL;
}
