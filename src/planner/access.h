/*-------------------------------------------------------------------------
 *
 * access.h
 *	  A board that counts just the rows that a running plan would find.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ACCESS_H
#define APPROX_RANK_ACCESS_H

#include "nodes/execnodes.h"

#include "planner/attempt.h"
#include "planner/question.h"
#include "read/local_board.h"

/* One plan node's hold on the board that it last asked for */
typedef struct Access
{
	const Question *question;
	EState *estate;
	Refusal refusal; /* why the last question was not answered */

	/* Valid while "local" is not NULL */
	LocalBoard *local;
	Metric *metric;
	Label label;
	struct TableSet *tables;

	/* private to access.c */
	MemoryContext context;
	MemoryContextCallback on_reset;
	dlist_node link; /* among those that may hold a board */
	bool linked;
} Access;

/* Note why the query falls back, and return false. */
static inline bool
fall_back(Access *access, const char *why, const char *hint)
{
	access->refusal = (Refusal){.why = why, .hint = hint};
	return false;
}

extern void access_begin(Access *access, const Question *question, EState *estate);
extern bool access_find_metric(Access *access);
extern bool access_open(Access *access, Label label);
extern void access_release(Access *access);
extern void access_end_transaction(void);

#endif
