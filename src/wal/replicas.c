/*-------------------------------------------------------------------------
 *
 * replicas.c
 *	  Who replicates from this server.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "replication/slot.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/proc.h"
#include "storage/procarray.h"

#include "wal/replicas.h"

/* Look at the WAL senders and slots, without their locks: a stale answer is put right next time. */
Replicas
replicas_find(void)
{
	Replicas found = {0};

	for (int i = 0; i < max_wal_senders; i++)
	{
		const volatile WalSnd *sender = &WalSndCtl->walsnds[i];
		const volatile PGPROC *proc = BackendPidGetProc(sender->pid);

		/* A logical sender has no database either, until it has started up. */
		if (proc != NULL && OidIsValid(proc->databaseId))
			found.logical = true;
		else if (proc != NULL && sender->state != WALSNDSTATE_STARTUP)
			found.physical = true;
	}
	for (int i = 0; i < max_replication_slots; i++)
	{
		const volatile ReplicationSlot *slot = &ReplicationSlotCtl->replication_slots[i];

		if (!slot->in_use)
			continue;
		pg_read_barrier();
		if (OidIsValid(slot->data.database))
			found.logical = true;
		else
			found.physical = true;
	}
	return found;
}
