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
 * So a file that is out of date is harmless, and start-up leaves the file in place.
 * It goes once the server has run: a start that fails early does not lose it.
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

#include "saved/save.h"
#include "saved/save_file.h"
#include "shared/control.h"
#include "shared/registry.h"
#include "shared/settings.h"
#include "shared/unqueued.h"
#include "util/compat.h"

/* Of the library's file when the postmaster started, as an upgrade may replace it; or zero */
static pg_crc32c library_crc;

/* What pg_control said when the postmaster found a sealed file */
static Shutdown at_startup;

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

/* Return the checksum of a seal's other fields. */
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

	*shutdown = (Shutdown){.system_identifier = data->system_identifier,
						   .checkpoint = data->checkPoint,
						   .next_xid = data->checkPointCopy.nextXid,
						   .timeline = data->checkPointCopy.ThisTimeLineID,
						   .control_file = data->crc};
	pfree(data);
	return clean;
}

/* Write the seal at the start of the working file. */
static bool
write_seal(const Seal *seal)
{
	int descriptor = OpenTransientFile(WORKING_FILE, O_WRONLY | PG_BINARY);
	ssize_t size;

	if (descriptor < 0)
		return false;
	size = write(descriptor, seal, sizeof(Seal));
	return CloseTransientFile(descriptor) == 0 && size == sizeof(Seal);
}

/* Read the sealed file's seal.  If that fails, return why. */
static const char *
read_seal(Seal *seal)
{
	int descriptor = OpenTransientFile(SEALED_FILE, O_RDONLY | PG_BINARY);
	ssize_t size;

	if (descriptor < 0)
		return psprintf("Could not open the file: %m.");
	size = read(descriptor, seal, sizeof(Seal));
	CloseTransientFile(descriptor);
	return size == sizeof(Seal) && EQ_CRC32C(seal->crc, checksum_seal(seal))
			   ? NULL
			   : "The file is damaged.";
}

/* Seal the file that the launcher has written, if it holds every commit.  If not, return why. */
static const char *
seal_file(int exit_code)
{
	Seal seal = {
		.library = library_crc, .stamp = control->save.stamp, .index = control->save.index};

	if (exit_code != 0 || !read_shutdown(&seal.shutdown))
		return "The server did not stop cleanly.";
	if (control->save.completions != TransamVariables->xactCompletionCount)
		return "A transaction ended after they were written.";
	seal.crc = checksum_seal(&seal);
	if (!write_seal(&seal) || rename(WORKING_FILE, SEALED_FILE) != 0)
		return psprintf("Could not write file \"%s\": %m.", SEALED_FILE);
	return NULL;
}

/* Remove the last shutdown's file if it is still there, unless the server never got to run. */
static void
remove_outdated_file(void)
{
	Shutdown now;

	if (access(SEALED_FILE, F_OK) != 0)
		return;
	(void) read_shutdown(&now);
	if (memcmp(&now, &at_startup, sizeof(Shutdown)) != 0 && save_file_remove(SEALED_FILE))
		ereport(LOG, errmsg("approx_rank has removed the boards of an earlier shutdown"),
				errdetail("The server has run since they were saved."));
}

/* As the postmaster exits or restarts after a crash, keep only a file that a next start can use. */
static void
at_exit(int code, Datum unused)
{
	const char *refusal = NULL;

	remove_outdated_file();
	if (control->save.written)
		refusal = seal_file(code);
	else if (code == 0 && setting_save && !control->save.attempted && registry_count() > 0)
		refusal = "The launcher was not running, or the shutdown was immediate.";
	if (refusal != NULL)
		ereport(LOG, errmsg("approx_rank did not save its boards"), errdetail("%s", refusal));
	(void) save_file_remove(WORKING_FILE);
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

/* Register the file's prepared transactions, and then its metrics.  If that fails, return why. */
static const char *
read_index(const Seal *seal)
{
	SaveFile *file = save_file_open(seal->stamp, seal->index, 0);
	UnqueuedXact *prepared = palloc(max_prepared_xacts * sizeof(UnqueuedXact));
	SavedIndex index = {0};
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
	if (!save_file_close(file))
		return "The file is damaged.";
	return usable ? NULL : "More transactions are prepared than max_prepared_transactions allows.";
}

/* Take on the sealed file's boards.  If they cannot be trusted, return why. */
static const char *
accept_file(void)
{
	bool clean = read_shutdown(&at_startup);
	const char *refusal;
	Seal seal = {0};

	if (!setting_save)
		return "The setting approx_rank.save is off.";
	if ((refusal = read_seal(&seal)) != NULL)
		return refusal;
	if (library_crc == 0 || !EQ_CRC32C(seal.library, library_crc))
		return "Another build of the library saved them.";
	if (!clean || memcmp(&at_startup, &seal.shutdown, sizeof(Shutdown)) != 0)
		return "They are not from this server's last shutdown.";
	if (recovery_is_requested())
		return "The server is starting in recovery.";
	return read_index(&seal);
}

/* Look for saved boards, just after shared memory is set up, and arrange to seal the next ones. */
void
save_at_startup(void)
{
	const char *refusal = NULL;

	if (IsUnderPostmaster || !IsPostmasterEnvironment)
		return;
	if (library_crc == 0)
		library_crc = checksum_library();
	on_shmem_exit(at_exit, (Datum) 0);
	if (save_file_remove(WORKING_FILE))
		refusal = "The shutdown that was writing them did not finish.";
	if (access(SEALED_FILE, F_OK) == 0 || errno != ENOENT)
		refusal = accept_file();
	if (refusal != NULL)
		ereport(LOG, errmsg("approx_rank is ignoring its saved boards"), errdetail("%s", refusal));
}
