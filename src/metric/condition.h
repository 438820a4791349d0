/*-------------------------------------------------------------------------
 *
 * condition.h
 *	  A metric's WHERE clause.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CONDITION_H
#define APPROX_RANK_CONDITION_H

#include "access/attnum.h"
#include "executor/tuptable.h"
#include "nodes/primnodes.h"

#define MAX_CONDITION_COLUMNS 16

/* The number of the table in a condition's Vars, as in an index's predicate */
#define CONDITION_VARNO 1

typedef struct Condition
{
	Expr *expr;			/* over the tracked table, with constants folded */
	List *vars;			/* one Var for each of its columns, in the order of their first use */
	MemoryContext home; /* where it was made */

	/* Set up when the first row is tested */
	struct ExprState *state;
	struct ExprContext *context;
} Condition;

/* The part of an expression that a condition cannot have */
typedef struct Unsupported
{
	const Node *node; /* NULL if there is none */
	const char *what; /* a noun phrase */
} Unsupported;

/* condition.c */
extern Condition *condition_create(const Expr *expr);
extern Condition *condition_copy(const Condition *condition, MemoryContext context);
extern bool condition_equal(const Condition *a, const Condition *b);
extern Expr *condition_renumber(const Condition *condition, const AttrNumber *columns);
extern bool condition_holds(Condition *condition, const AttrNumber *columns, TupleTableSlot *tuple);
extern Node *condition_null_test(Node *value, NullTestType type);
extern BooleanTest *condition_is_not_true(Expr *value);
extern Expr *condition_spell_out(const Expr *expr);
extern char *condition_text(const Expr *expr, Oid relid, const char *alias);

/* condition_check.c */
extern bool condition_can_compare(Oid type);
extern bool condition_is_comparison(const char *operator);
extern Unsupported condition_check(const Expr *expr, bool folded);
extern Expr *condition_fold(const Expr *expr);

#endif
