/*-------------------------------------------------------------------------
 *
 * order.h
 *	  Logging the changes to one row in the order in which they were made.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ORDER_H
#define APPROX_RANK_ORDER_H

#include "storage/itemptr.h"

#include "metric/definition.h"
#include "write/pending.h"

/* What one firing of a row trigger reports */
typedef struct RowEvent
{
	Oid trigger;
	CommandId command;
	ItemPointer old_tid;   /* NULL unless this transaction wrote the old version ... */
	CommandId old_command; /* ... with this command */
	ItemPointer new_tid;   /* NULL for a delete */

	/* Both are NULL, and so is "pending", if the entry stays the same. */
	const Row *removed;
	const Row *added;
	Pending *pending;
} RowEvent;

extern void order_note_event(const RowEvent *event);
extern bool order_is_holding(void);
extern void order_skip_through(Oid trigger, CommandId command);
extern void order_before_commit(void);
extern void order_abort_subtransaction(SubTransactionId aborted);
extern void order_end_transaction(void);

#endif
