/*-------------------------------------------------------------------------
 *
 * save_file.c
 *	  Writing and reading streams of bytes under checksums.
 *
 * Nothing is synced: a file that a power failure has damaged fails its checksums.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/fd.h"

#include "saved/save_file.h"

#define FRAME_HEAD offsetof(Frame, bytes)

/* Note a failure with its errno, or with zero that the file is damaged. */
static void
fail(SaveFile *file, int error)
{
	file->failed = true;
	file->error = error;
}

/* Open a file, with no frame read or begun.  A failure is noted in the result. */
static SaveFile *
open_file(const char *path, int flags, uint64 stamp, uint64 offset)
{
	SaveFile *file = palloc(sizeof(SaveFile));

	memset(file, 0, offsetof(SaveFile, frame) + FRAME_HEAD);
	file->stamp = stamp;
	file->offset = offset;
	file->descriptor = OpenTransientFile(path, flags | PG_BINARY);
	if (file->descriptor < 0)
		fail(file, errno);
	return file;
}

/* Return the checksum of the frame, which also covers the file and the place that it belongs to. */
static pg_crc32c
frame_crc(const SaveFile *file)
{
	uint64 place[] = {file->stamp, file->offset, file->frame.length};
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, place, sizeof(place));
	COMP_CRC32C(crc, file->frame.bytes, file->frame.length);
	FIN_CRC32C(crc);
	return crc;
}

/* Return the frame as bytes.  Given &file->frame, GCC can take it for its first field alone. */
static pg_noinline char *
frame_start(SaveFile *file)
{
	return (char *) &file->frame;
}

/* Make the working file anew, leaving room for the seal. */
SaveFile *
save_file_create(uint64 stamp)
{
	(void) save_file_remove(WORKING_FILE);
	return open_file(WORKING_FILE, O_WRONLY | O_CREAT | O_EXCL, stamp, sizeof(Seal));
}

/* Write out the frame, so that the next byte starts a new one at file->offset. */
void
save_file_end_stream(SaveFile *file)
{
	Size size = FRAME_HEAD + file->frame.length;

	if (file->failed || file->frame.length == 0)
		return;
	file->frame.crc = frame_crc(file);

	/* A short write sets no errno. */
	errno = ENOSPC;
	if (pwrite(file->descriptor, frame_start(file), size, (off_t) file->offset) != (ssize_t) size)
		fail(file, errno);
	file->offset += size;
	file->frame.length = 0;
}

/* Append bytes to the stream, writing out each frame as it fills. */
void
save_file_write(void *stream, const void *bytes, Size size)
{
	SaveFile *file = stream;

	for (Size done = 0; done < size && !file->failed;)
	{
		Size part = Min(size - done, FRAME_BYTES - file->frame.length);

		memcpy(file->frame.bytes + file->frame.length, (const char *) bytes + done, part);
		file->frame.length += part;
		done += part;
		if (file->frame.length == FRAME_BYTES)
			save_file_end_stream(file);
	}
}

/* Read and verify the frame at file->offset. */
static void
read_frame(SaveFile *file)
{
	ssize_t size = pread(file->descriptor, frame_start(file), sizeof(Frame), (off_t) file->offset);

	if (size < 0)
		fail(file, errno);
	else if ((Size) size <= FRAME_HEAD || file->frame.length > size - FRAME_HEAD ||
			 !EQ_CRC32C(file->frame.crc, frame_crc(file)))
		fail(file, 0);
}

/* Open the sealed file, to read on from so many bytes into the frame at an offset. */
SaveFile *
save_file_open(uint64 stamp, uint64 offset, uint32 used)
{
	SaveFile *file = open_file(SEALED_FILE, O_RDONLY, stamp, offset);

	if (!file->failed)
		read_frame(file);
	file->used = used;
	return file;
}

/* Read so many verified bytes, or with NULL skip them. */
bool
save_file_read(void *stream, void *bytes, Size size)
{
	SaveFile *file = stream;

	for (Size done = 0; done < size && !file->failed;)
	{
		Size part = Min(size - done, file->frame.length - file->used);

		if (part == 0)
		{
			file->offset += FRAME_HEAD + file->frame.length;
			file->used = 0;
			read_frame(file);
			continue;
		}
		if (bytes != NULL)
			memcpy((char *) bytes + done, file->frame.bytes + file->used, part);
		file->used += part;
		file->total += part;
		done += part;
	}
	return !file->failed;
}

/* Close and free a file.  If anything failed, return false with its "error" in errno. */
bool
save_file_close(SaveFile *file)
{
	bool failed;
	int error;

	if (file->descriptor >= 0 && CloseTransientFile(file->descriptor) != 0 && !file->failed)
		fail(file, errno);
	failed = file->failed;
	error = file->error;
	pfree(file);
	errno = error;
	return !failed;
}

/* Remove a file, and return true if there was one.  Nothing trusts one that stays. */
bool
save_file_remove(const char *path)
{
	return unlink(path) == 0;
}
