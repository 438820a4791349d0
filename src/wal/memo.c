/*-------------------------------------------------------------------------
 *
 * memo.c
 *	  Remembering across restarts that this cluster logs changes.
 *
 * The memo is an empty file.  With it, a primary that is restarted or promoted logs
 * before its standbys are back, so they keep their boards.  No right answer depends
 * on it, so it is not synced.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "pgstat.h"
#include "storage/fd.h"

#include "wal/memo.h"

#define MEMO_FILE PGSTAT_STAT_PERMANENT_DIRECTORY "/approx_rank.logging"

bool
memo_exists(void)
{
	return access(MEMO_FILE, F_OK) == 0;
}

/* Create or remove the file, unless that is what this process did last.  A failure is logged. */
void
memo_set(bool logs)
{
	static int last = -1;
	int descriptor;

	if (last == logs)
		return;
	last = logs;
	if (!logs)
	{
		if (unlink(MEMO_FILE) != 0 && errno != ENOENT)
			ereport(LOG, errcode_for_file_access(),
					errmsg("could not remove file \"%s\": %m", MEMO_FILE));
		return;
	}
	descriptor = OpenTransientFile(MEMO_FILE, O_WRONLY | O_CREAT | PG_BINARY);
	if (descriptor < 0)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not create file \"%s\": %m", MEMO_FILE));
	else
		CloseTransientFile(descriptor);
}
