/*-------------------------------------------------------------------------
 *
 * save_seal.c
 *	  Deciding whether saved boards can be trusted.
 *
 * This runs in the postmaster while it has no children: after the shutdown
 * checkpoint, and before the startup process.  At shutdown it seals the file with
 * that checkpoint, provided that no transaction has ended since the boards were
 * written.  At start-up it accepts the file only if pg_control is still the same,
 * which it is not once any server has run, with or without this library.
 *
 * The postmaster cannot map dynamic shared memory, so it touches no board.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "access/twophase.h"
#include "access/xlog.h"
#include "common/controldata_utils.h"
#include "miscadmin.h"
#include "storage/fd.h"

#include "shared/control.h"
#include "shared/registry.h"
#include "shared/save.h"
#include "shared/save_file.h"
#include "shared/settings.h"
#include "shared/unqueued.h"
#include "util/compat.h"

/* Of the library's file when the postmaster started, as an upgrade may replace it; or zero */
static pg_crc32c library_crc;

/* Return the checksum of this library's file, or zero if it cannot be read. */
static pg_crc32c
checksum_library(void)
{
	Dl_info library;
	FILE *file =
		dladdr(&library_crc, &library) ? AllocateFile(library.dli_fname, PG_BINARY_R) : NULL;
	char buffer[BLCKSZ];
	pg_crc32c crc;
	Size size;

	if (file == NULL)
		return 0;
	INIT_CRC32C(crc);
	while ((size = fread(buffer, 1, sizeof(buffer), file)) > 0)
		COMP_CRC32C(crc, buffer, size);
	FIN_CRC32C(crc);
	if (ferror(file))
		crc = 0;
	FreeFile(file);
	return crc;
}

static pg_crc32c
checksum_seal(const Seal *seal)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, (const char *) seal + sizeof(seal->crc), sizeof(Seal) - sizeof(seal->crc));
	FIN_CRC32C(crc);
	return crc;
}

/* Describe the last shutdown, and return true if it was a primary's and clean. */
static bool
read_shutdown(Shutdown *shutdown)
{
	bool intact;
	ControlFileData *data = get_controlfile(DataDir, &intact);
	bool clean = intact && data->state == DB_SHUTDOWNED;

	*shutdown = (Shutdown){data->system_identifier, data->checkPoint, data->checkPointCopy.nextXid,
						   data->checkPointCopy.ThisTimeLineID, data->crc};
	pfree(data);
	return clean;
}

/* Write or read the working file's seal. */
static bool
transfer_seal(Seal *seal, bool writing)
{
	int descriptor = OpenTransientFile(WORKING_FILE, (writing ? O_WRONLY : O_RDONLY) | PG_BINARY);
	ssize_t size;

	if (descriptor < 0)
		return false;
	size = writing ? write(descriptor, seal, sizeof(Seal)) : read(descriptor, seal, sizeof(Seal));
	return CloseTransientFile(descriptor) == 0 && size == sizeof(Seal);
}

/* As the postmaster exits, seal the working file if it holds every commit, and else remove it. */
static void
seal_file(int code, Datum unused)
{
	Seal seal = {
		.library = library_crc, .stamp = control->save.stamp, .index = control->save.index};

	if (code == 0 && control->save.written && read_shutdown(&seal.shutdown))
	{
		seal.crc = checksum_seal(&seal);
		if (control->save.completions != TransamVariables->xactCompletionCount)
			ereport(LOG, errmsg("approx_rank did not save its boards"),
					errdetail("A transaction ended after they were written."));
		else if (!transfer_seal(&seal, true) || rename(WORKING_FILE, SEALED_FILE) != 0)
			ereport(
				LOG, errcode_for_file_access(),
				errmsg("approx_rank could not save its boards in file \"%s\": %m", SEALED_FILE));
	}
	save_file_remove();
}

/* Will the server replay WAL, though pg_control says that it stopped cleanly? */
static bool
recovery_is_requested(void)
{
	return access(STANDBY_SIGNAL_FILE, F_OK) == 0 || access(RECOVERY_SIGNAL_FILE, F_OK) == 0 ||
		   access(BACKUP_LABEL_FILE, F_OK) == 0;
}

/* Register a metric, with a note of where its boards lie. */
static void
register_metric(const SavedMetric *saved)
{
	SharedMetric *shared = registry_find_or_add(saved->key);

	shared->fingerprint = saved->fingerprint;
	shared->need = saved->need;
	shared->directory.spec = saved->spec;
	shared->directory.labelled = saved->labelled;
	shared->saved = saved->boards;
}

/* Register the file's prepared transactions, and then its metrics.  False if it is damaged. */
static bool
read_index(const Seal *seal)
{
	SaveFile *file = save_file_open(seal->stamp, seal->index, 0);
	UnqueuedXact *prepared = palloc(max_prepared_xacts * sizeof(UnqueuedXact));
	SavedIndex index;
	SavedMetric metric;
	bool usable = save_file_read(file, &index, sizeof(index)) &&
				  index.prepared <= max_prepared_xacts &&
				  save_file_read(file, prepared, index.prepared * sizeof(UnqueuedXact));

	control->save.stamp = seal->stamp;
	if (usable)
		unqueued_adopt(prepared, index.prepared);
	for (int i = 0; usable && i < index.metrics && save_file_read(file, &metric, sizeof(metric));
		 i++)
		register_metric(&metric);
	pfree(prepared);
	return save_file_close(file) && usable;
}

/* Take on the working file's boards, or say why not. */
static const char *
accept_file(void)
{
	Shutdown shutdown;
	Seal seal;

	if (!setting_save)
		return "The setting approx_rank.save is off.";
	if (!transfer_seal(&seal, false) || !EQ_CRC32C(seal.crc, checksum_seal(&seal)))
		return "The file is damaged.";
	if (library_crc == 0 || !EQ_CRC32C(seal.library, library_crc))
		return "Another build of the library saved them.";
	if (!read_shutdown(&shutdown) || memcmp(&shutdown, &seal.shutdown, sizeof(Shutdown)) != 0)
		return "They are not from this server's last shutdown.";
	if (recovery_is_requested())
		return "The server is starting in recovery.";
	return read_index(&seal) ? NULL : "The file is damaged.";
}

/* Look for saved boards, just after shared memory is set up, and arrange to seal the next ones. */
void
save_at_startup(void)
{
	const char *refusal;

	if (IsUnderPostmaster || !IsPostmasterEnvironment)
		return;
	if (library_crc == 0)
		library_crc = checksum_library();
	on_shmem_exit(seal_file, (Datum) 0);
	save_file_remove();

	/* The file loses its name at once, so that it serves one start at most. */
	if (rename(SEALED_FILE, WORKING_FILE) != 0)
	{
		if (errno != ENOENT)
			ereport(LOG, errcode_for_file_access(),
					errmsg("approx_rank could not use file \"%s\": %m", SEALED_FILE));
		return;
	}
	refusal = accept_file();
	if (refusal == NULL)
		return;
	ereport(LOG, errmsg("approx_rank is ignoring its saved boards"), errdetail("%s", refusal));
	save_file_remove();
}
