/*-------------------------------------------------------------------------
 *
 * shutdown.c
 *	  Saving the boards when the launcher exits because the server is stopping.
 *
 * The postmaster signals backends and background workers all at once, so the
 * launcher first lets the others finish.  That only makes the file likely to be
 * sealed: saved/save_seal.c drops it if any transaction ends later.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "utils/guc.h"
#include "utils/pidfile.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "saved/save.h"
#include "saved/shutdown.h"
#include "shared/control.h"
#include "shared/settings.h"
#include "util/clock.h"
#include "util/compat.h"
#include "wal/follow.h"

/* The postmaster waits for the others in any case.  The limit is for one that waits for us. */
#define LONGEST_WAIT (5 * USECS_PER_SEC)
#define NAP_MICROSECONDS 2000

/* Tell a shutdown from pg_terminate_backend(), by the status that pg_ctl reads too. */
static bool
server_is_stopping(void)
{
	FILE *file = AllocateFile("postmaster.pid", "r");
	char line[MAXPGPATH + 2];
	int lines = 0;

	if (file == NULL)
		return false;
	while (lines < LOCK_FILE_LINE_PM_STATUS && fgets(line, sizeof(line), file) != NULL)
		lines++;
	FreeFile(file);
	return lines == LOCK_FILE_LINE_PM_STATUS &&
		   strncmp(line, PM_STATUS_STOPPING, strlen(PM_STATUS_STOPPING)) == 0;
}

/* Is any process still connected to a database?  WAL senders stay until we have gone. */
static bool
others_are_connected(void)
{
	pgstat_clear_snapshot();
	for (int i = pgstat_fetch_stat_numbackends(); i > 0; i--)
	{
		const PgBackendStatus *status = &compat_backend_entry(i)->backendStatus;

		if (OidIsValid(status->st_databaseid) && status->st_backendType != B_WAL_SENDER)
			return true;
	}
	return false;
}

/*
 * Save the boards if the server is stopping.  This is the launcher's
 * before_shmem_exit callback, because dynamic shared memory is still mapped then.
 */
void
shutdown_save_boards(int code, Datum unused)
{
	TimestampTz started_at = GetCurrentTimestamp();

	AbortOutOfAnyTransaction();
	if (ConfigReloadPending)
		ProcessConfigFile(PGC_SIGHUP);

	/* Recovery could not use the file, so its absence calls for no remark. */
	control->save.attempted = RecoveryInProgress();
	if (control->save.attempted || !setting_save || !server_is_stopping())
		return;
	while (others_are_connected() && clock_within(started_at, LONGEST_WAIT, GetCurrentTimestamp()))
		pg_usleep(NAP_MICROSECONDS);
	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	(void) follow_catch_up();
	save_boards();
	CommitTransactionCommand();
}
