/*-------------------------------------------------------------------------
 *
 * private.h
 *	  Boards built for one transaction alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PRIVATE_H
#define APPROX_RANK_PRIVATE_H

#include "metric/metric.h"
#include "read/local_board.h"

/* Who is reading: a statement, which sees the commands before its own */
typedef struct Reader
{
	uint32 statement;
	CommandId command;
	bool allows_stale; /* if approx_rank.stale_reads does */
} Reader;

extern bool private_serves(const Metric *metric, Label label, Reader reader);
extern LocalBoard *private_board(Metric *metric, Label label, Reader reader, bool anew,
								 CommandId *built_at, Snapshot *snapshot);
extern void private_abort_subtransaction(SubTransactionId aborted);
extern void private_end_transaction(void);

#endif
