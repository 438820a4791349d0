/*-------------------------------------------------------------------------
 *
 * pending.h
 *	  This transaction's changes, until it commits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PENDING_H
#define APPROX_RANK_PENDING_H

#include "shared/shared_metric.h"

/* From here on, the log's changes are of this command and subtransaction. */
typedef struct PendingMark
{
	SubTransactionId subtransaction;
	CommandId command;
	Size offset;
} PendingMark;

/* One metric's share */
typedef struct Pending
{
	MetricKey key;
	char *log; /* Change records, as the triggers fired */
	Size length;
	Size capacity;
	PendingMark *marks;
	Size nmarks;
	Size marks_capacity;
	CommandId complete_from; /* earlier commands' changes were discarded */

	/* If the log does not tell all, why not, and since when */
	BuildReason voids;
	SubTransactionId voided_in;

	CommandId built_at;	 /* a private build holds the commands before this */
	uint64 log_identity; /* changes whenever the log does other than grow */
	uint64 table_resets; /* counts whatever outdates a private build */
	struct LogIndex *index;
	struct Pending *next;
} Pending;

/* Changes whenever a transaction ends, and with it every Pending. */
extern uint64 pending_epoch;

extern Pending *pending_find(MetricKey key);
extern Pending *pending_open(MetricKey key);
extern bool pending_passes_over(Pending *pending, CommandId command);
extern bool pending_is_bulk(const Pending *pending, Size changes);
extern void pending_note(Pending *pending, CommandId command, Label label, const BoardEntry *entry,
						 bool adds);
extern void pending_invalidate(MetricKey key);
extern void pending_abort_subtransaction(SubTransactionId aborted);
extern Pending *pending_first(void);
extern void pending_end_transaction(void);

#endif
