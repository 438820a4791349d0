/*-------------------------------------------------------------------------
 *
 * question.c
 *	  What a rewritten query asks of a board.
 *
 * In the query, a question is a VALUES list of one row, which path.c has our plan node
 * read.  So there is no SQL function: none to be called, revoked or missing.  The row
 * begins with a constant of type "internal", which no SQL text can make.
 *
 * Read as plain VALUES, the row says that the board does not serve.  So the query stays
 * right even if another extension keeps our node out of the plan.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/snapmgr.h"

#include "planner/question.h"
#include "planner/syntax.h"

static const char *const column_names[ARGUMENT_BOARD] = {
	[QUESTION_ITSELF] = "question", [ANSWER_ROWS] = "entries",	[ANSWER_DISTINCT] = "dense_ranks",
	[ANSWER_BEST] = "best",			[ANSWER_WORST] = "worst",	[ARGUMENT_OTHERS] = "others",
	[ARGUMENT_PLACE] = "place",		[ARGUMENT_LIMIT] = "length"};

/* Start a question to a metric. */
void
question_begin(Draft *draft, QuestionKind kind, const Metric *metric)
{
	Question *question = &draft->question;

	memset(draft, 0, sizeof(Draft));
	SET_VARSIZE(question, sizeof(Question));
	question->kind = kind;
	strlcpy(question->metric, metric->definition.name, sizeof(question->metric));
	question->key = metric->key;
	question->fingerprint = metric->fingerprint;
	question->planned_xmin = TransactionXmin;
	draft->ascending = metric->definition.shape.spec.ascending;
	draft->score_type = metric->definition.types[COLUMN_SCORE];
}

static Node *
or_zero(Node *expression)
{
	return expression != NULL ? expression : syntax_bigint(0);
}

/* Return a question's expressions, in the order of QuestionColumn. */
static List *
make_row(const Draft *draft)
{
	Question *question = memcpy(palloc(sizeof(Question)), &draft->question, sizeof(Question));
	List *row = list_make1(
		makeConst(INTERNALOID, -1, InvalidOid, -1, PointerGetDatum(question), false, false));

	row = lappend(row, or_zero(draft->ordinary_count));
	row = lappend(row, syntax_bigint(0));
	row = lappend(row, makeNullConst(draft->score_type, -1, InvalidOid));
	row = lappend(row, makeNullConst(draft->score_type, -1, InvalidOid));
	row = lappend(row, or_zero(draft->others));
	row = lappend(row, or_zero(copyObject(draft->place)));
	row = lappend(row, or_zero(copyObject(draft->limit)));
	row = list_concat(row, copyObject(draft->board));
	return list_concat(row, copyObject(draft->bounds));
}

/* Return a question as an item of FROM. */
static RangeTblEntry *
make_item(const Draft *draft)
{
	RangeTblEntry *item = makeNode(RangeTblEntry);
	List *row = make_row(draft);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, row)
	{
		int column = foreach_current_index(cell) + 1;

		names = lappend(
			names, makeString(pstrdup(column < ARGUMENT_BOARD ? column_names[column] : "value")));
		item->coltypes = lappend_oid(item->coltypes, exprType(lfirst(cell)));
		item->coltypmods = lappend_int(item->coltypmods, -1);
		item->colcollations = lappend_oid(item->colcollations, InvalidOid);
	}
	item->rtekind = RTE_VALUES;
	item->values_lists = list_make1(row);
	item->eref = makeAlias("board", names);
	item->inFromCl = true;
	return item;
}

/* Make a question all that a query has in its FROM and WHERE. */
void
question_become_source(Query *query, const Draft *draft)
{
	RangeTblEntry *unused = makeNode(RangeTblEntry);

	/* The planner does away with a VALUES of one row that is alone in its range table. */
	unused->rtekind = RTE_RESULT;
	unused->eref = makeAlias("*RESULT*", NIL);
	query->rtable = list_make2(make_item(draft), unused);
	compat_clear_permissions(query);
	query->jointree = makeFromExpr(list_make1(syntax_reference(QUESTION_ITEM)), NULL);
	query->hasSubLinks = true;

	/* As before, the query must not be merged into an outer one. */
	if (query->limitOffset == NULL)
		query->limitOffset = syntax_bigint(0);
}

/* Return a column of the answer, for a query so many levels below the one that asks. */
Node *
question_answer(const Draft *draft, QuestionColumn column, Index levels_up)
{
	Oid type = column >= ANSWER_BEST ? draft->score_type : INT8OID;

	return (Node *) makeVar(QUESTION_ITEM, (AttrNumber) column, type, -1, InvalidOid, levels_up);
}

/* Return the question that a list of expressions begins with, or NULL. */
const Question *
question_of_row(const List *row)
{
	const Const *first = row != NIL ? linitial(row) : NULL;

	if (first == NULL || !IsA(first, Const) || first->consttype != INTERNALOID ||
		first->constisnull || first->constlen != -1 ||
		VARSIZE_ANY(DatumGetPointer(first->constvalue)) != sizeof(Question))
		return NULL;
	return (const Question *) DatumGetPointer(first->constvalue);
}

/* Return the question that an item of FROM is, or NULL. */
const Question *
question_of_item(const RangeTblEntry *item)
{
	return item->rtekind == RTE_VALUES && item->values_lists != NIL
			   ? question_of_row(linitial(item->values_lists))
			   : NULL;
}
