/*-------------------------------------------------------------------------
 *
 * save_file.h
 *	  The file that keeps boards across a clean restart.
 *
 * It starts with a Seal.  Streams follow: one for each metric, with a SavedBoard, a
 * label and a dump for each of its boards, and last the index.  That has a
 * SavedIndex, the prepared transactions and a SavedMetric for each metric.
 *
 * Only the build of the library that wrote a file reads it, so the layout may
 * change freely.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SAVE_FILE_H
#define APPROX_RANK_SAVE_FILE_H

#include "access/transam.h"
#include "access/xlogdefs.h"
#include "port/pg_crc32c.h"

#include "shared/shared_metric.h"

/* The file has the second name while it is written, and the first once it is sealed. */
#define SAVE_DIRECTORY "pg_stat"
#define SEALED_FILE SAVE_DIRECTORY "/approx_rank.boards"
#define WORKING_FILE SEALED_FILE ".tmp"

/* Which server, stopped when.  There is no padding, so memcmp compares two. */
typedef struct Shutdown
{
	uint64 system_identifier;
	XLogRecPtr checkpoint;
	FullTransactionId next_xid;
	TimeLineID timeline;
	pg_crc32c control_file; /* covers all else that pg_control says */
} Shutdown;

typedef struct Seal
{
	pg_crc32c crc;	   /* of the other fields */
	pg_crc32c library; /* of the library's file */
	Shutdown shutdown;
	uint64 stamp;
	uint64 index; /* the offset of the index's stream */
} Seal;

typedef struct SavedIndex
{
	int prepared;
	int metrics;
} SavedIndex;

typedef struct SavedMetric
{
	MetricKey key;
	uint64 fingerprint;
	BoardSpec spec;
	bool labelled;
	BuildReason need;
	SavedBoards boards;
} SavedMetric;

typedef struct SavedBoard
{
	Size block_size; /* zero without a block */
	Size dump_size;
	TimestampTz used_at;
	TimestampTz stale_since;
	uint32 label_length;
	uint32 reason;
} SavedBoard;

#define FRAME_BYTES 65536

/* A stream is cut into frames, so that no byte is used before it is verified. */
typedef struct Frame
{
	pg_crc32c crc; /* of the file's stamp, the frame's offset and its other fields */
	uint32 length;
	char bytes[FRAME_BYTES];
} Frame;

/* A file that is open for reading or for writing.  After a failure, calls do nothing. */
typedef struct SaveFile
{
	int descriptor;
	bool failed;
	int error;	   /* the failure's errno, or zero if the file is damaged */
	uint64 stamp;  /* tells this file's frames from those of any other */
	uint64 offset; /* of the frame */
	uint32 used;   /* of the frame's bytes, by the reader */
	uint64 total;  /* of the bytes read */
	Frame frame;
} SaveFile;

/* These raise no error for the file's sake.  The void pointers are SaveFiles. */
extern SaveFile *save_file_create(uint64 stamp);
extern void save_file_write(void *stream, const void *bytes, Size size);
extern void save_file_end_stream(SaveFile *file);
extern SaveFile *save_file_open(uint64 stamp, uint64 offset, uint32 used);
extern bool save_file_read(void *stream, void *bytes, Size size);
extern bool save_file_close(SaveFile *file);
extern bool save_file_remove(const char *path);

#endif
