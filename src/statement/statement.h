/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  One state of each board for each statement.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_STATEMENT_H
#define APPROX_RANK_STATEMENT_H

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "statement/ranking.h"

/* A statement's view of one metric */
typedef struct Reading
{
	ResolvedMetric resolved;
	Size name_length;
	Oid allowed_user; /* the last whose rights were checked */
	struct Statement *statement;
	struct Pin *pins;
	int empty_pins;
	struct Map *pins_by_label; /* made for a second board */
	struct Reading *next;
} Reading;

/* Lets a call site tell cheaply that what it found last time still holds. */
typedef struct Ticket
{
	uint64 epoch;
	Snapshot snapshot;
	Reader reader;
	Oid user;
} Ticket;

/* Changes whenever a statement's readings are freed. */
extern uint64 statement_epoch;

static inline bool
ticket_is_valid(const Ticket *ticket)
{
	Snapshot snapshot;

	if (ticket->epoch != statement_epoch)
		return false;
	snapshot = GetActiveSnapshot();
	return snapshot == ticket->snapshot && snapshot->speculativeToken == ticket->reader.statement &&
		   snapshot->curcid == ticket->reader.command && GetUserId() == ticket->user;
}

extern Reader statement_reader(void);
extern Reading *statement_reading(const char *metric, Ticket *ticket);
extern Ranking *statement_ranking(Reading *reading, const Label *label);
extern void statement_end_transaction(void);

#endif
