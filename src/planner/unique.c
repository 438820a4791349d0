/*-------------------------------------------------------------------------
 *
 * unique.c
 *	  Proving from a unique index that some equalities leave at most one row.
 *
 * We trust an index just as far as the planner does when it removes a join.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "planner/source.h"

/* Does one of some Comparisons fix a key of an index? */
static bool
key_is_fixed(AttrNumber column, Oid operator_class, List *equalities)
{
	Oid family = get_opclass_family(operator_class);
	ListCell *cell;

	foreach(cell, equalities)
	{
		const Comparison *equality = lfirst(cell);

		if (column > 0 && syntax_is_column(equality->column, column) &&
			get_op_opfamily_strategy(equality->operator, family) == BTEqualStrategyNumber &&
			syntax_is_bytewise(equality->collation))
			return true;
	}
	return false;
}

/* Is an index unique at all times and for all rows, and are all of its keys fixed? */
static bool
index_is_fixed(Oid oid, List *equalities)
{
	HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(oid));
	Form_pg_index index = HeapTupleIsValid(tuple) ? (Form_pg_index) GETSTRUCT(tuple) : NULL;
	const oidvector *classes;
	bool is_null;

	if (index == NULL || !index->indisunique || !index->indimmediate || !index->indisvalid ||
		!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		return false;
	classes = (oidvector *) DatumGetPointer(
		SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indclass, &is_null));
	for (int key = 0; key < index->indnkeyatts; key++)
		if (!key_is_fixed(index->indkey.values[key], classes->values[key], equalities))
			return false;
	return true;
}

/* Return an index by which Comparisons leave at most one row of a locked table, or InvalidOid. */
static Oid
fixed_index(Oid relid, List *equalities)
{
	Relation table = relation_open(relid, NoLock);
	bool has_children =
		table->rd_rel->relhassubclass && table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE;
	List *indexes = has_children ? NIL : RelationGetIndexList(table);
	ListCell *cell;

	relation_close(table, NoLock);
	foreach(cell, indexes)
		if (index_is_fixed(lfirst_oid(cell), equalities))
			return lfirst_oid(cell);
	return InvalidOid;
}

/* The same for one comparison. */
Oid
unique_index(Oid relid, const Comparison *equality)
{
	return fixed_index(relid, list_make1(unconstify(Comparison *, equality)));
}

/* Return the item of FROM that an expression is a column of, or zero. */
static Index
column_item(Node *expression)
{
	const Var *var = (Var *) syntax_unlabelled(expression);

	return IsA(var, Var) && var->varlevelsup == 0 ? var->varno : 0;
}

/* If a join's clause compares a column of an item with something else, return that Comparison. */
static Comparison *
join_equality(Node *clause, Index item)
{
	const OpExpr *call = (OpExpr *) clause;

	for (int side = 0; side < 2 && is_opclause(clause) && list_length(call->args) == 2; side++)
	{
		Node *column = list_nth(call->args, side);
		Node *other = strip_implicit_coercions(list_nth(call->args, !side));

		if (column_item(column) == item && column_item(other) != item &&
			(column_item(other) != 0 || !contain_vars_of_level(other, 0)))
		{
			Comparison *equality = palloc(sizeof(Comparison));

			*equality = (Comparison){
				.column = column, .operator= call->opno, .collation = call->inputcollid};
			return equality;
		}
	}
	return NULL;
}

/* Does a join give exactly one row for each on its left? */
bool
unique_join(const Query *query, const JoinExpr *join)
{
	Index item = IsA(join->rarg, RangeTblRef) ? ((RangeTblRef *) join->rarg)->rtindex : 0;
	List *clauses = syntax_conjuncts(join->quals);
	List *equalities = NIL;
	ListCell *cell;

	if (join->jointype != JOIN_LEFT || item == 0 ||
		rt_fetch(item, query->rtable)->rtekind != RTE_RELATION)
		return false;
	foreach(cell, clauses)
	{
		Comparison *equality = join_equality(lfirst(cell), item);

		if (equality != NULL)
			equalities = lappend(equalities, equality);
	}
	return OidIsValid(fixed_index(rt_fetch(item, query->rtable)->relid, equalities));
}
