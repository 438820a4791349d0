/*-------------------------------------------------------------------------
 *
 * outcome.h
 *	  Has a transaction committed?
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_OUTCOME_H
#define APPROX_RANK_OUTCOME_H

#include "access/transam.h"

typedef enum Outcome
{
	OUTCOME_RUNNING,
	OUTCOME_COMMITTED,
	OUTCOME_ABORTED,
	OUTCOME_FORGOTTEN /* it ended so long ago that the commit log is gone */
} Outcome;

/* It fits in Batch.process, and no backend has this number. */
#define NO_PROCESS 0xFFFFFF

extern Size outcome_shmem_size(void);
extern void outcome_shmem_init(void);
extern int outcome_my_process(void);
extern void outcome_flag_commit(FullTransactionId xid);
extern Outcome outcome_of(FullTransactionId xid, int process);

#endif
