/*-------------------------------------------------------------------------
 *
 * runs.h
 *	  Sorted runs of boards in a temporary file.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RUNS_H
#define APPROX_RANK_RUNS_H

#include "lib/stringinfo.h"

#include "builder/sorted_board.h"

typedef struct RunFile RunFile;

/* What a run holds of one board.  Its label, listed entries and other keys follow. */
typedef struct RunHeader
{
	int64 entries;
	uint64 digest;
	int64 listed;
	uint64 id_bytes;
	uint64 label_length;
} RunHeader;

/* A position in one run */
typedef struct RunReader
{
	RunHeader header; /* of the current board */
	StringInfoData label;
	BoardEntry entry; /* last read; past the listed entries, only its key */

	/* private to runs.c; positions are bytes from the start of the file */
	RunFile *file;
	int64 board_start; /* of the first entry */
	int64 board_end;
	int64 run_end;
	int64 position;
	int64 entries_read;
	StringInfoData id;
	int64 buffer_start;
	int64 buffer_end;
	char buffer[BLCKSZ];
} RunReader;

/* Writing */
extern RunFile *run_file_create(const BoardSpec *spec, MemoryContext context);
extern void run_file_write(RunFile *file, const SortedBoard *board);
extern void run_file_end_run(RunFile *file);
extern int run_file_runs(const RunFile *file);
extern void run_file_close(RunFile *file);

/* Reading, once all is written */
extern RunReader *run_reader_create(RunFile *file, int run);
extern bool run_reader_next_board(RunReader *reader);
extern void run_reader_rewind(RunReader *reader);
extern bool run_reader_next_entry(RunReader *reader, bool listed_only);

#endif
