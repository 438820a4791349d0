/*-------------------------------------------------------------------------
 *
 * question.h
 *	  What a rewritten query asks of a board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_QUESTION_H
#define APPROX_RANK_QUESTION_H

#include "nodes/parsenodes.h"

#include "metric/metric.h"

#define MAX_BOUNDS 4
#define MAX_NOT_NULL_COLUMNS (NUM_COLUMN_KINDS + 8)

typedef enum QuestionKind
{
	QUESTION_COUNT, /* how many rows are there? */
	QUESTION_PAGE,	/* between which scores does a page lie, and how many rows come before? */
	QUESTION_PLAYER /* how many rows come before a player's score? */
} QuestionKind;

/* The part that is fixed when the plan is made.  It travels in a Const, so it has no pointers. */
typedef struct Question
{
	int32 vl_len_; /* varlena header */
	QuestionKind kind;
	char metric[MAX_NAME_BYTES + 1];
	MetricKey key;
	uint64 fingerprint;
	TransactionId planned_xmin; /* the plan knows of the DDL of earlier transactions */

	int nbounds;
	StrategyNumber bounds[MAX_BOUNDS]; /* how a score must compare with each bound's value */

	/* The rows are entries only for a snapshot that sees no NULL in these columns. */
	int nnot_null;
	AttrNumber not_null[MAX_NOT_NULL_COLUMNS];

	Oid unique_index; /* for a DISTINCT: it must see no duplicate in this */

	bool nulls_first; /* rows with no score come before the entries, not after */
	bool reads_tie;	  /* for a player: the query reads all rows with that score */
	bool wants_dense; /* ANSWER_DISTINCT is used */
} Question;

/* The columns of a question's row.  Those up to ANSWER_WORST are its result. */
typedef enum QuestionColumn
{
	QUESTION_ITSELF = 1,
	ANSWER_ROWS,	 /* the count; or how many rows come before ANSWER_BEST */
	ANSWER_DISTINCT, /* how many dense ranks those take */
	ANSWER_BEST,	 /* the range of scores to read; NULL if the board does not serve */
	ANSWER_WORST,
	ARGUMENT_OTHERS, /* how many of the query's rows the board does not count */
	ARGUMENT_PLACE,	 /* a page's OFFSET, or an array of the player's scores */
	ARGUMENT_LIMIT,
	ARGUMENT_BOARD /* a value for each board column, then one for each bound */
} QuestionColumn;

/* Where a rewritten query has the question in its range table */
#define QUESTION_ITEM 1

/* A question while its query is rewritten.  An expression that is left NULL is not used. */
typedef struct Draft
{
	Question question;
	Oid score_type;
	bool ascending;
	Node *ordinary_count;
	Node *others;
	Node *place;
	Node *limit;
	List *board;
	List *bounds;
} Draft;

extern void question_begin(Draft *draft, QuestionKind kind, const Metric *metric);
extern void question_become_source(Query *query, const Draft *draft);
extern Node *question_answer(const Draft *draft, QuestionColumn column, Index levels_up);
extern const Question *question_of_row(const List *row);
extern const Question *question_of_item(const RangeTblEntry *item);

#endif
