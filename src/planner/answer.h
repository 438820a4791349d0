/*-------------------------------------------------------------------------
 *
 * answer.h
 *	  Answering a question from a board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ANSWER_H
#define APPROX_RANK_ANSWER_H

#include "planner/access.h"

/* A question in a running plan */
typedef struct Inquiry
{
	const Question *question;
	List *row;		 /* its expressions ... */
	List *arguments; /* ... and an ExprState for each */
	ExprContext *context;
	Access access;
} Inquiry;

/* See QuestionColumn */
typedef struct Answer
{
	int64 rows;
	int64 distinct;
	bool has_range;
	Datum best;
	Datum worst;
} Answer;

/* These allocate in the current context.  Without an answer, Access.refusal says why. */
extern bool answer_question(Inquiry *inquiry, Answer *answer);
extern Answer answer_ordinary(Inquiry *inquiry);

#endif
