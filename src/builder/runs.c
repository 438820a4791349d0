/*-------------------------------------------------------------------------
 *
 * runs.c
 *	  Sorted runs of boards in a temporary file.
 *
 * A run holds boards in the order of their labels.  Each has a RunHeader, its
 * label, its listed entries in list order, and then the keys of its other
 * entries, best first.  An entry is its key, its tie-break if the metric has
 * one, and its id: a number, or a length and bytes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/buffile.h"

#include "builder/runs.h"

#define FIRST_RUNS 16

struct RunFile
{
	BoardSpec spec;
	BufFile *data;
	int64 length;
	int64 *run_ends;
	int runs;
	int runs_capacity;
	int64 keys_to_skip; /* of the board being written: those of its listed entries */
};

/* Opens an empty file.  The current resource owner closes it after an error. */
RunFile *
run_file_create(const BoardSpec *spec, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	RunFile *file = palloc(sizeof(RunFile));

	*file = (RunFile){.spec = *spec,
					  .data = BufFileCreateTemp(false),
					  .run_ends = palloc(FIRST_RUNS * sizeof(int64)),
					  .runs_capacity = FIRST_RUNS};
	MemoryContextSwitchTo(caller);
	return file;
}

/* Closes the file, which deletes it. */
void
run_file_close(RunFile *file)
{
	BufFileClose(file->data);
	pfree(file->run_ends);
	pfree(file);
}

/* Returns how many runs have been ended. */
int
run_file_runs(const RunFile *file)
{
	return file->runs;
}

/* Appends bytes to the run that is being written. */
static void
write_bytes(RunFile *file, const void *bytes, Size length)
{
	BufFileWrite(file->data, unconstify(void *, bytes), length);
	file->length += (int64) length;
}

/* Returns what an entry takes in the file, less the bytes of a byte id. */
static Size
fixed_entry_size(const BoardSpec *spec)
{
	return sizeof(BoardKey) + (spec->tie_break ? sizeof(uint64) + sizeof(bool) : 0) +
		   (spec->byte_ids ? sizeof(uint32) : sizeof(int64));
}

/* An EntryConsumer that writes a listed entry. */
static void
write_entry(void *state, const BoardEntry *entry)
{
	RunFile *file = state;

	write_bytes(file, &entry->key, sizeof(BoardKey));
	if (file->spec.tie_break)
	{
		write_bytes(file, &entry->tie.value, sizeof(uint64));
		write_bytes(file, &entry->tie.is_null, sizeof(bool));
	}
	if (file->spec.byte_ids)
	{
		write_bytes(file, &entry->id.length, sizeof(uint32));
		write_bytes(file, entry->id.bytes, entry->id.length);
	}
	else
		write_bytes(file, &entry->id.number, sizeof(int64));
}

/* A KeyConsumer that writes the keys that follow those of the listed entries. */
static void
write_unlisted_keys(void *state, const BoardKey *keys, Size count)
{
	RunFile *file = state;
	Size skipped = Min((int64) count, file->keys_to_skip);

	file->keys_to_skip -= (int64) skipped;
	write_bytes(file, keys + skipped, (count - skipped) * sizeof(BoardKey));
}

/* Appends a board to the current run.  Its label must sort after the last one's. */
void
run_file_write(RunFile *file, const SortedBoard *board)
{
	RunHeader header = {board->entries, board->digest, board->listed, board->id_bytes,
						board->label.length};

	write_bytes(file, &header, sizeof(header));
	write_bytes(file, board->label.bytes, board->label.length);
	board->send_entries(board->source, write_entry, file);
	file->keys_to_skip = board->listed;
	if (board->entries > board->listed)
		board->send_keys(board->source, write_unlisted_keys, file);
}

/* Ends the run that is being written.  The next board starts a new one. */
void
run_file_end_run(RunFile *file)
{
	if (file->runs == file->runs_capacity)
	{
		file->runs_capacity *= 2;
		file->run_ends = repalloc(file->run_ends, file->runs_capacity * sizeof(int64));
	}
	file->run_ends[file->runs++] = file->length;
}

/* Returns a reader, in the current memory context, that stands before a run's first board. */
RunReader *
run_reader_create(RunFile *file, int run)
{
	RunReader *reader = palloc0(sizeof(RunReader));

	Assert(run < file->runs);
	reader->file = file;
	reader->board_end = run > 0 ? file->run_ends[run - 1] : 0;
	reader->run_end = file->run_ends[run];
	initStringInfo(&reader->label);
	initStringInfo(&reader->id);
	return reader;
}

/* Fills the buffer with the block that the reader's position lies in. */
static void
load_block(RunReader *reader)
{
	RunFile *file = reader->file;
	int64 block = reader->position / BLCKSZ;
	Size length = Min(file->length - block * BLCKSZ, BLCKSZ);

	CHECK_FOR_INTERRUPTS();
	Assert(reader->position < reader->run_end);
	if (BufFileSeekBlock(file->data, block) != 0 ||
		BufFileRead(file->data, reader->buffer, length) != length)
		ereport(ERROR, errcode(ERRCODE_IO_ERROR),
				errmsg("could not read block %lld of a build's temporary file", (long long) block));
	reader->buffer_start = block * BLCKSZ;
	reader->buffer_end = reader->buffer_start + (int64) length;
}

/* Reads bytes of which some may lie beyond the block in hand. */
static pg_noinline void
read_across_blocks(RunReader *reader, char *out, Size length)
{
	while (length > 0)
	{
		Size taken;

		if (reader->position < reader->buffer_start || reader->position >= reader->buffer_end)
			load_block(reader);
		taken = Min((int64) length, reader->buffer_end - reader->position);
		memcpy(out, reader->buffer + (reader->position - reader->buffer_start), taken);
		reader->position += (int64) taken;
		out += taken;
		length -= taken;
	}
}

/* Reads the next bytes of a run. */
static inline void
read_bytes(RunReader *reader, void *out, Size length)
{
	if (likely(reader->position >= reader->buffer_start &&
			   reader->position + (int64) length <= reader->buffer_end))
	{
		memcpy(out, reader->buffer + (reader->position - reader->buffer_start), length);
		reader->position += (int64) length;
	}
	else
		read_across_blocks(reader, out, length);
}

/* Reads so many bytes into a string, in place of its contents. */
static void
read_string(RunReader *reader, StringInfo string, Size length)
{
	resetStringInfo(string);
	enlargeStringInfo(string, (int) length);
	read_bytes(reader, string->data, length);
	string->len = (int) length;
}

/* Moves to the start of the next board, or returns false at the end of the run. */
bool
run_reader_next_board(RunReader *reader)
{
	const RunHeader *header = &reader->header;

	if (reader->board_end == reader->run_end)
		return false;
	reader->position = reader->board_end;
	read_bytes(reader, &reader->header, sizeof(RunHeader));
	read_string(reader, &reader->label, header->label_length);
	reader->board_start = reader->position;
	reader->board_end = reader->board_start + (int64) header->id_bytes +
						header->listed * (int64) fixed_entry_size(&reader->file->spec) +
						(header->entries - header->listed) * (int64) sizeof(BoardKey);
	reader->entries_read = 0;
	Assert(reader->board_end <= reader->run_end);
	return true;
}

/* Moves back to the start of the current board. */
void
run_reader_rewind(RunReader *reader)
{
	reader->position = reader->board_start;
	reader->entries_read = 0;
}

/* Reads the board's next entry, or returns false after its last, or its last listed one. */
bool
run_reader_next_entry(RunReader *reader, bool listed_only)
{
	const BoardSpec *spec = &reader->file->spec;
	BoardEntry *entry = &reader->entry;

	if (reader->entries_read == (listed_only ? reader->header.listed : reader->header.entries))
		return false;
	read_bytes(reader, &entry->key, sizeof(BoardKey));
	if (reader->entries_read++ >= reader->header.listed)
		return true;
	if (spec->tie_break)
	{
		read_bytes(reader, &entry->tie.value, sizeof(uint64));
		read_bytes(reader, &entry->tie.is_null, sizeof(bool));
	}
	if (spec->byte_ids)
	{
		read_bytes(reader, &entry->id.length, sizeof(uint32));
		read_string(reader, &reader->id, entry->id.length);
		entry->id.bytes = reader->id.data;
	}
	else
		read_bytes(reader, &entry->id.number, sizeof(int64));
	return true;
}
