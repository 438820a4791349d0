/*-------------------------------------------------------------------------
 *
 * clauses.c
 *	  What makes a row an entry, as expressions for the planner's proofs.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_index.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metric/clauses.h"

/* Is a row no entry if its column of this kind is NULL? */
static bool
needs_value(ColumnKind kind)
{
	return kind == COLUMN_ID || kind == COLUMN_SCORE ||
		   (kind >= COLUMN_BOARD && kind < COLUMN_CONDITION);
}

/* The same for a column of the tracked table, by its number. */
bool
column_needs_value(const Definition *definition, AttrNumber column)
{
	for (int kind = 0; kind < COLUMN_CONDITION; kind++)
		if (needs_value(kind) && definition->columns[kind] == column)
			return true;
	return false;
}

/* Return a Var for one of a metric's columns, under the number that "columns" gives it. */
static Expr *
column_var(const Definition *definition, const AttrNumber *columns, ColumnKind kind)
{
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(definition->relid, definition->columns[kind], &type, &typmod, &collation);
	return (Expr *) makeVar(CONDITION_VARNO, columns[kind], type, typmod, collation, 0);
}

/*
 * Return the clauses that are all true of an entry, and of no other row.  "columns"
 * are the definition's own, or a partition's.  The caller has locked the tracked table.
 */
List *
condition_clauses(const Definition *definition, const AttrNumber *columns)
{
	List *clauses = NIL;

	for (int kind = 0; kind < COLUMN_CONDITION; kind++)
		if (needs_value(kind) && columns[kind] != InvalidAttrNumber)
			clauses = list_append_unique(
				clauses,
				condition_null_test((Node *) column_var(definition, columns, kind), IS_NOT_NULL));
	if (columns[COLUMN_EXCLUDE] != InvalidAttrNumber)
		clauses = lappend(clauses,
						  condition_is_not_true(column_var(definition, columns, COLUMN_EXCLUDE)));
	if (definition->condition != NULL)
		clauses = list_concat(clauses, make_ands_implicit(condition_renumber(
										   definition->condition, &columns[COLUMN_CONDITION])));
	return clauses;
}

/* Return the clauses of an index's predicate, as they were written, given its row in pg_index. */
List *
clauses_of_index(HeapTuple index)
{
	bool is_null;
	Datum stored = SysCacheGetAttr(INDEXRELID, index, Anum_pg_index_indpred, &is_null);

	return is_null ? NIL : make_ands_implicit(stringToNode(TextDatumGetCString(stored)));
}

/*
 * Return one such clause in the form that proofs need, as a list.  Simplifying it could
 * run its owner's functions, so return NIL unless it could be a condition.
 */
static List *
simplified(const Expr *clause)
{
	return condition_check(clause, false).node == NULL ? list_make1(condition_fold(clause)) : NIL;
}

/* Can it be proved that every entry passes a clause of an index's predicate? */
bool
clauses_entries_pass(const Definition *definition, const AttrNumber *columns, const Expr *clause)
{
	List *claim = simplified(clause);

	return claim != NIL &&
		   predicate_implied_by(claim, condition_clauses(definition, columns), false);
}

/* Can it be proved that a row which passes these clauses meets the definition's condition? */
bool
clauses_imply_condition(const Definition *definition, const AttrNumber *columns,
						const List *clauses)
{
	List *known = NIL;
	ListCell *cell;

	foreach(cell, clauses)
		known = list_concat(known, simplified(lfirst(cell)));
	return known != NIL &&
		   predicate_implied_by(
			   list_make1(condition_renumber(definition->condition, &columns[COLUMN_CONDITION])),
			   known, false);
}
