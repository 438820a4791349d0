/*-------------------------------------------------------------------------
 *
 * pending.h
 *	  This transaction's changes, until it commits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PENDING_H
#define APPROX_RANK_PENDING_H

#include "lib/stringinfo.h"

#include "shared/shared_metric.h"
#include "util/map.h"

/* From here on, the log's changes are of this command and subtransaction. */
typedef struct PendingMark
{
	SubTransactionId subtransaction;
	CommandId command;
	Size offset;
} PendingMark;

/* The boards whose changes are not all in the log, and which the commit will invalidate */
typedef struct PendingInvalidations
{
	BuildReason reason;		/* REASON_NONE if there are none */
	SubTransactionId since; /* rolling this back cancels them */
	bool table_changed;		/* by DDL, which no snapshot can hide */
	bool all;
	StringInfoData records; /* otherwise, a Change for each board or range */
	Map *recorded;			/* their labels, with the kind as the owner */
} PendingInvalidations;

/* The transaction's changes to one metric */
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
	CommandId table_from;	 /* earlier commands came before DDL on the table */
	PendingInvalidations invalid;
	bool wrote_logged;	 /* a row may have changed in a table that standbys have */
	bool wrote_unlogged; /* and in one that they lack */

	/* For this transaction's own reads */
	CommandId built_at;	 /* a private build holds the commands before this */
	uint64 log_identity; /* changes whenever the log does other than grow */
	uint64 table_resets; /* counts whatever outdates a private build */
	struct LogIndex *index;

	struct Pending *next;
} Pending;

/* Changes whenever a transaction ends, and with it every Pending. */
extern uint64 pending_epoch;

static inline bool
pending_invalidates(const Pending *pending)
{
	return pending->invalid.reason != REASON_NONE;
}

static inline bool
pending_changed_table(const Pending *pending)
{
	return pending->invalid.table_changed;
}

extern Pending *pending_find(MetricKey key);
extern Pending *pending_open(MetricKey key);
extern Pending *pending_first(void);

extern bool pending_ignores(Pending *pending, CommandId command);
extern void pending_note(Pending *pending, CommandId command, ChangeKind kind, Label label,
						 const BoardEntry *entry);
extern bool pending_is_bulk(const Pending *pending, Size changes);
extern void pending_discard_log(Pending *pending);

extern void pending_invalidate(MetricKey key);
extern void pending_invalidate_some(MetricKey key, const Change *invalidation);
extern void pending_invalidate_board(Pending *pending, Label label, BuildReason reason);
extern bool pending_invalidates_label(const Pending *pending, Label label);

extern void pending_abort_subtransaction(SubTransactionId aborted);
extern void pending_end_transaction(void);

#endif
