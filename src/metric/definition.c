/*-------------------------------------------------------------------------
 *
 * definition.c
 *	  What a metric ranks, and how its trigger says so.
 *
 * The definition trigger's UPDATE OF list holds the columns, each once, so they
 * follow renames.  Its second argument is a list of name=number pairs: each
 * column's position in that list, and the other options.
 *
 * From version 3 on the trigger is a row trigger, so that its WHEN clause can hold the
 * condition.  UPDATE OF then lists the condition's columns too.
 *
 * Dumps store this text, so a new option needs a new version.  A metric is
 * written in the oldest version that can express it, which older libraries read.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "optimizer/optimizer.h"
#include "rewrite/prs2lock.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metric/definition.h"

#define LATEST_OPTIONS_VERSION 3

/* The options of a trigger are the ColumnKinds before the condition's, and then these. */
enum
{
	OPTION_VERSION = COLUMN_CONDITION,
	OPTION_ASCENDING,
	OPTION_TOP_SIZE,
	OPTION_LOW_MAX,
	OPTION_PUBLIC_READ,
	OPTION_EXACT,
	OPTION_RANKED_TIES,
	OPTION_DESCENDING_TIES,	 /* a bit for each tie column */
	OPTION_NULLS_FIRST_TIES, /* likewise */
	OPTION_DESCENDING_ID,
	OPTION_DENSE,
	NUM_OPTIONS
};

/*
 * In the order in which they are written.  Those of version 1 must be present;
 * later ones are left out where they are zero.
 */
static const struct
{
	const char *name;
	int option;
	int least;
	int most;
	int since_version;
} option_specs[NUM_OPTIONS] = {
	{"id", COLUMN_ID, 1, COLUMN_CONDITION, 1},
	{"score", COLUMN_SCORE, 1, COLUMN_CONDITION, 1},
	{"board", COLUMN_BOARD, 0, COLUMN_CONDITION, 1},
	{"exclude", COLUMN_EXCLUDE, 0, COLUMN_CONDITION, 1},
	{"version", OPTION_VERSION, 1, LATEST_OPTIONS_VERSION, 1},
	{"ascending", OPTION_ASCENDING, 0, 1, 1},
	{"top_size", OPTION_TOP_SIZE, 1, BOARD_MAX_TOP_SIZE, 1},
	{"low_max", OPTION_LOW_MAX, BOARD_NO_LOW, BOARD_MAX_LOW_MAX, 1},
	{"public_read", OPTION_PUBLIC_READ, 0, 1, 1},
	{"tie_break", COLUMN_TIE_BREAK, 0, COLUMN_CONDITION, 2},
	{"exact", OPTION_EXACT, 0, 1, 2},
	{"board2", COLUMN_BOARD + 1, 0, COLUMN_CONDITION, 2},
	{"board3", COLUMN_BOARD + 2, 0, COLUMN_CONDITION, 2},
	{"board4", COLUMN_BOARD + 3, 0, COLUMN_CONDITION, 2},
	{"tie_break2", COLUMN_TIE_BREAK + 1, 0, COLUMN_CONDITION, 3},
	{"tie_break3", COLUMN_TIE_BREAK + 2, 0, COLUMN_CONDITION, 3},
	{"ranked_ties", OPTION_RANKED_TIES, 0, MAX_TIE_COLUMNS, 3},
	{"descending_ties", OPTION_DESCENDING_TIES, 0, (1 << MAX_TIE_COLUMNS) - 1, 3},
	{"nulls_first_ties", OPTION_NULLS_FIRST_TIES, 0, (1 << MAX_TIE_COLUMNS) - 1, 3},
	{"descending_id", OPTION_DESCENDING_ID, 0, 1, 3},
	{"dense", OPTION_DENSE, 0, 1, 3},
};

/* For messages, by column_group() */
static const struct
{
	const char *name;
	const char *type_hint;
} column_kinds[COLUMN_CONDITION + 1] = {
	[COLUMN_ID] = {"id",
				   "An id must be a smallint, integer, bigint, uuid, text, varchar or char(n)."},
	[COLUMN_SCORE] = {"score", "A score must be a smallint, integer, bigint, real, double "
							   "precision, numeric or interval."},
	[COLUMN_EXCLUDE] =
		{"exclude",
		 "An exclude column must be a boolean.  For any other condition, use approx_rank_define()."},
	[COLUMN_TIE_BREAK] =
		{"tie-break", "A tie-break must be a smallint, integer, bigint, real, double precision, "
					  "numeric, interval, date, timestamp, timestamptz or boolean."},
	[COLUMN_BOARD] = {"board", "A board must be a smallint, integer, bigint, uuid, text, varchar, "
							   "char(n), date, timestamp, timestamptz, enum or boolean."},
	[COLUMN_CONDITION] = {"condition", NULL},
};

/* Return the first tie column's kind for any of them, and likewise for the other groups. */
static ColumnKind
column_group(ColumnKind kind)
{
	if (kind >= COLUMN_CONDITION)
		return COLUMN_CONDITION;
	return column_is_tie(kind) ? COLUMN_TIE_BREAK : Min(kind, COLUMN_BOARD);
}

/* Raise the problem as an error, if there is one. */
void
problem_raise(Problem problem)
{
	if (problem.sqlstate != 0)
		ereport(ERROR, errcode(problem.sqlstate), errmsg_internal("%s", problem.message),
				errhint("%s", problem.hint));
}

/* Return why a relation cannot be ranked, to follow the word "it", or NULL. */
static const char *
why_unsupported(Form_pg_class table)
{
	if (table->relkind == RELKIND_FOREIGN_TABLE)
		return "is a foreign table";
	if (table->relkind != RELKIND_RELATION && table->relkind != RELKIND_PARTITIONED_TABLE)
		return "is not a table";
	if (table->relpersistence == RELPERSISTENCE_TEMP)
		return "is temporary";
	if (IsCatalogRelationOid(table->oid))
		return "is a system catalog";
	if (table->relkind == RELKIND_PARTITIONED_TABLE)
		return NULL;
	if (table->relam != HEAP_TABLE_AM_OID)
		return "does not use the heap access method";
	return table->relhassubclass && catalog_children(table->oid, NULL) != NIL
			   ? "has inheritance children"
			   : NULL;
}

/* Check that a relation can be tracked, or be a partition of one that is. */
Problem
definition_check_table(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	const char *why;

	if (!HeapTupleIsValid(tuple))
		return (Problem){ERRCODE_UNDEFINED_TABLE,
						 psprintf("relation with OID %u does not exist", relid),
						 "Name a table that exists."};
	why = why_unsupported((Form_pg_class) GETSTRUCT(tuple));
	if (why == NULL)
		return (Problem){0};
	return (Problem){ERRCODE_WRONG_OBJECT_TYPE,
					 psprintf("relation \"%s\" cannot be ranked because it %s",
							  NameStr(((Form_pg_class) GETSTRUCT(tuple))->relname), why),
					 "Ranks need an ordinary, unlogged or partitioned table without inheritance "
					 "children or foreign partitions."};
}

/* Fill in what a column's base type decides.  Return false if the type is not supported. */
static bool
classify_column(Definition *definition, ColumnKind kind, int32 typmod)
{
	Shape *shape = &definition->shape;
	Oid type = definition->types[kind];

	switch (column_group(kind))
	{
		case COLUMN_ID:
			shape->id_type = value_classify(type);
			return shape->id_type == VALUE_INT || value_is_bytes(shape->id_type);
		case COLUMN_SCORE:
			return score_classify(type, typmod, shape);
		case COLUMN_CONDITION:
			return true;
		case COLUMN_EXCLUDE:
			return type == BOOLOID;
		case COLUMN_TIE_BREAK:
			return tie_classify(type, typmod, &shape->ties[kind - COLUMN_TIE_BREAK]);
		default:
			label_type_add_field(&definition->label_type, value_classify(type), type);
			return value_classify(type) != VALUE_NONE;
	}
}

/* Record a column's type in a definition, if a column of that kind can have it. */
static Problem
set_column_type(Definition *definition, ColumnKind kind, const char *name, Oid type, int32 typmod)
{
	ColumnKind group = column_group(kind);

	definition->types[kind] = getBaseTypeAndTypmod(type, &typmod);
	if (classify_column(definition, kind, typmod))
		return (Problem){0};
	return (Problem){ERRCODE_DATATYPE_MISMATCH,
					 psprintf("%s column \"%s\" has unsupported type %s", column_kinds[group].name,
							  name, format_type_be(type)),
					 column_kinds[group].type_hint};
}

/* Check that one of a metric's columns could be changed to this type. */
Problem
definition_check_new_type(const Definition *definition, ColumnKind kind, Oid type, int32 typmod)
{
	const char *name = get_attname(definition->relid, definition->columns[kind], false);
	Definition scratch = {0};
	Problem problem = set_column_type(&scratch, kind, name, type, typmod);

	if (problem.sqlstate != 0)
		problem.message = psprintf("%s column \"%s\" of metric \"%s\" cannot have type %s",
								   column_kinds[column_group(kind)].name, name, definition->name,
								   format_type_be(type));
	return problem;
}

/* Look up one column's type, and record it. */
static Problem
complete_column(Definition *definition, ColumnKind kind)
{
	HeapTuple tuple = SearchSysCacheCopyAttNum(definition->relid, definition->columns[kind]);
	Form_pg_attribute column;

	if (!HeapTupleIsValid(tuple))
		return (Problem){ERRCODE_UNDEFINED_COLUMN,
						 psprintf("the %s column of metric \"%s\" is gone",
								  column_kinds[column_group(kind)].name, definition->name),
						 "Track the metric again."};
	column = (Form_pg_attribute) GETSTRUCT(tuple);
	if (column->attgenerated != '\0' && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
		return (Problem){
			ERRCODE_DATATYPE_MISMATCH,
			psprintf("virtual generated column \"%s\" cannot be tracked", NameStr(column->attname)),
			"Make it a STORED generated column."};
	return set_column_type(definition, kind, NameStr(column->attname), column->atttypid,
						   column->atttypmod);
}

/* Check the type of one column that has been filled in. */
Problem
definition_check_column(const Definition *definition, ColumnKind kind)
{
	Definition scratch = *definition;

	memset(&scratch.label_type, 0, sizeof(LabelType));
	return complete_column(&scratch, kind);
}

/* Give a definition a copy of a condition that has passed condition_check(), and its columns. */
Problem
definition_set_condition(Definition *definition, const Expr *expr)
{
	Condition *condition = condition_create(expr);
	ListCell *cell;

	if (list_length(condition->vars) > MAX_CONDITION_COLUMNS)
		return (Problem){
			.sqlstate = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			.message = psprintf("the condition of a metric cannot have more than %d columns",
								MAX_CONDITION_COLUMNS),
			.hint =
				"Compute it in a stored generated column of type boolean, and test that column."};
	definition->condition = condition;
	foreach(cell, condition->vars)
		definition->columns[COLUMN_CONDITION + foreach_current_index(cell)] =
			lfirst_node(Var, cell)->varattno;
	return (Problem){0};
}

/* Given the table, columns and options, work out the types and the shape. */
Problem
definition_complete(Definition *definition)
{
	Problem problem = {0};

	memset(&definition->label_type, 0, sizeof(LabelType));
	for (int kind = 0; kind < NUM_COLUMN_KINDS && problem.sqlstate == 0; kind++)
		if (definition->columns[kind] != InvalidAttrNumber)
			problem = complete_column(definition, kind);
	if (problem.sqlstate != 0)
		return problem;
	order_complete(&definition->shape);
	definition->shape.label_type = definition->label_type.kind;
	if (definition->label_type.kind == VALUE_ROW)
		memcpy(definition->shape.field_types, definition->label_type.fields,
			   sizeof(definition->shape.field_types));
	definition->shape.spec.low_max =
		score_is_integer(&definition->shape) ? definition->low_max : BOARD_NO_LOW;
	return problem;
}

/* Send a notice if the column of this kind is a numeric that is compared as double precision. */
void
definition_notice_precision(const Definition *definition, ColumnKind kind)
{
	if ((kind == COLUMN_SCORE && definition->shape.score_type == SCORE_NUMERIC) ||
		(column_is_tie(kind) &&
		 definition->shape.ties[kind - COLUMN_TIE_BREAK].type == SCORE_NUMERIC))
		ereport(NOTICE,
				errmsg("the %ss of metric \"%s\" are compared as double precision",
					   column_kinds[column_group(kind)].name, definition->name),
				errhint("For exact comparison, use numeric(p,s) with a precision of at most 18."));
}

/*
 * Read one name=number pair into values[], and add its option to *seen.  Return
 * NULL, or what is wrong with it.
 */
static const char *
parse_option(char *pair, int *values, Bitmapset **seen)
{
	char *number = strchr(pair, '=');

	if (number != NULL)
		*number++ = '\0';
	for (int i = 0; i < NUM_OPTIONS; i++)
	{
		int option = option_specs[i].option;
		char *end = NULL;
		long value;

		if (strcmp(pair, option_specs[i].name) != 0)
			continue;
		if (bms_is_member(option, *seen))
			return psprintf("option \"%s\" is repeated", pair);
		value = number != NULL ? strtol(number, &end, 10) : 0;
		if (end == number || *end != '\0')
			return psprintf("option \"%s\" needs a number", pair);
		if (value < option_specs[i].least || value > option_specs[i].most)
			return option == OPTION_VERSION ? psprintf("version %s is unknown", number)
											: psprintf("option \"%s\" is out of range", pair);
		values[option] = (int) value;
		*seen = bms_add_member(*seen, option);
		return NULL;
	}
	return psprintf("option \"%s\" is unknown", pair);
}

/* Check that the options of the order suit the tie columns.  Return NULL, or what is wrong. */
static const char *
check_order_options(const int *values)
{
	int ties = 0;

	while (ties < MAX_TIE_COLUMNS && values[COLUMN_TIE_BREAK + ties] > 0)
		ties++;
	if (values[OPTION_RANKED_TIES] > ties ||
		(values[OPTION_DESCENDING_TIES] | values[OPTION_NULLS_FIRST_TIES]) >= 1 << ties)
		return "an option describes a tie-break column that is missing";
	if (!values[OPTION_EXACT] &&
		(ties > 1 || values[OPTION_RANKED_TIES] > 0 || values[OPTION_DENSE]))
		return "its order needs option \"exact\"";
	return NULL;
}

/* Read a trigger's options, in any order, into zeroed values[].  Return NULL, or what is wrong. */
static const char *
parse_options(const TriggerRow *trigger, int *values)
{
	Bitmapset *seen = NULL;

	for (const char *next = trigger->options; *next != '\0'; next += strspn(next, " "))
	{
		size_t length = strcspn(next, " ");
		const char *why = parse_option(pnstrdup(next, length), values, &seen);

		if (why != NULL)
			return why;
		next += length;
	}
	for (int i = 0; i < NUM_OPTIONS; i++)
	{
		int option = option_specs[i].option;
		const char *name = option_specs[i].name;

		if (!bms_is_member(option, seen) && option_specs[i].since_version == 1)
			return psprintf("option \"%s\" is missing", name);
		if (option_specs[i].since_version > Max(values[OPTION_VERSION], 1) &&
			bms_is_member(option, seen))
			return psprintf("option \"%s\" needs version %d", name, option_specs[i].since_version);
		if (option < COLUMN_CONDITION && values[option] > trigger->ncolumns)
			return psprintf("option \"%s\" names no column of UPDATE OF", name);
		if (option < COLUMN_CONDITION && option != (int) column_group(option) &&
			values[option] > 0 && values[option - 1] == 0)
			return psprintf("option \"%s\" lacks the %s column before it", name,
							column_kinds[column_group(option)].name);
	}
	return check_order_options(values);
}

/*
 * Is a Var of a WHEN clause a column of NEW that is listed in UPDATE OF, with the type
 * that it has now?  The types differ while ALTER COLUMN TYPE runs.
 */
static bool
is_listed_column(const TriggerRow *trigger, const Var *var)
{
	for (int i = 0; i < trigger->ncolumns; i++)
		if (trigger->columns[i] == var->varattno)
			return var->varno == PRS2_NEW_VARNO &&
				   var->vartype == get_atttype(trigger->relid, var->varattno);
	return false;
}

/* Read the condition in a trigger's WHEN clause.  Return NULL, or what is wrong with it. */
static const char *
parse_condition(const TriggerRow *trigger, Definition *definition)
{
	Expr *expr = stringToNode(trigger->when);
	Unsupported unsupported = condition_check(expr, true);
	List *vars;
	ListCell *cell;

	if (unsupported.node != NULL)
		return psprintf("its condition has %s", unsupported.what);
	vars = pull_var_clause((Node *) expr, 0);
	foreach(cell, vars)
		if (!is_listed_column(trigger, lfirst(cell)))
			return "a column of its condition is not of NEW, is not in UPDATE OF, or has changed type";
	return definition_set_condition(definition, expr).message;
}

/* Read the definition that a definition trigger holds.  Its name and table are always set. */
Problem
definition_parse(const TriggerRow *trigger, Definition *definition)
{
	int values[NUM_OPTIONS] = {0};
	const char *why = parse_options(trigger, values);

	memset(definition, 0, sizeof(Definition));
	strlcpy(definition->name, trigger->metric, sizeof(definition->name));
	definition->relid = trigger->relid;
	if (why == NULL && trigger->when != NULL)
		why = parse_condition(trigger, definition);
	if (why != NULL)
		return (Problem){ERRCODE_INVALID_OBJECT_DEFINITION,
						 psprintf("trigger \"%s\" has options that approx_rank cannot read: %s",
								  NameStr(trigger->name), why),
						 "Define metrics with approx_rank_define().  If a newer version of "
						 "approx_rank made this one, install that version."};
	for (int kind = 0; kind < COLUMN_CONDITION; kind++)
		if (values[kind] > 0)
			definition->columns[kind] = trigger->columns[values[kind] - 1];
	definition->shape.spec.ascending = values[OPTION_ASCENDING];
	definition->shape.spec.top_size = values[OPTION_TOP_SIZE];
	definition->shape.spec.exact = values[OPTION_EXACT];
	definition->shape.spec.dense = values[OPTION_DENSE];
	definition->shape.ranked_ties = values[OPTION_RANKED_TIES];
	definition->shape.id_descending = values[OPTION_DESCENDING_ID];
	for (int i = 0; i < MAX_TIE_COLUMNS; i++)
	{
		definition->shape.ties[i].descending = (values[OPTION_DESCENDING_TIES] >> i) & 1;
		definition->shape.ties[i].nulls_first = (values[OPTION_NULLS_FIRST_TIES] >> i) & 1;
	}
	definition->low_max = values[OPTION_LOW_MAX];
	definition->public_read = values[OPTION_PUBLIC_READ];
	return definition_complete(definition);
}

/* Add a column number to a list unless it is there, and return its position, from 1. */
static int
position_in_list(List **columns, AttrNumber column)
{
	int index = 0;

	*columns = list_append_unique_int(*columns, column);
	while (list_nth_int(*columns, index) != column)
		index++;
	return index + 1;
}

/* Return the definition trigger's second argument, with its version and its UPDATE OF columns. */
char *
definition_options(const Definition *definition, List **columns, int *version)
{
	int values[NUM_OPTIONS] = {[OPTION_VERSION] = definition->condition != NULL ? 3 : 1,
							   [OPTION_ASCENDING] = definition->shape.spec.ascending,
							   [OPTION_TOP_SIZE] = definition->shape.spec.top_size,
							   [OPTION_LOW_MAX] = definition->low_max,
							   [OPTION_PUBLIC_READ] = definition->public_read,
							   [OPTION_EXACT] = definition->shape.spec.exact,
							   [OPTION_RANKED_TIES] = definition->shape.ranked_ties,
							   [OPTION_DESCENDING_ID] = definition->shape.id_descending,
							   [OPTION_DENSE] = definition->shape.spec.dense};
	StringInfoData text;

	for (int i = 0; i < MAX_TIE_COLUMNS; i++)
	{
		values[OPTION_DESCENDING_TIES] |= definition->shape.ties[i].descending << i;
		values[OPTION_NULLS_FIRST_TIES] |= definition->shape.ties[i].nulls_first << i;
	}
	*columns = NIL;
	for (int i = 0; i < NUM_OPTIONS; i++)
	{
		int option = option_specs[i].option;

		if (option < COLUMN_CONDITION && definition->columns[option] != InvalidAttrNumber)
			values[option] = position_in_list(columns, definition->columns[option]);
		if (values[option] != 0)
			values[OPTION_VERSION] = Max(values[OPTION_VERSION], option_specs[i].since_version);
	}
	for (int kind = COLUMN_CONDITION; kind < NUM_COLUMN_KINDS; kind++)
		if (definition->columns[kind] != InvalidAttrNumber)
			*columns = list_append_unique_int(*columns, definition->columns[kind]);
	*version = values[OPTION_VERSION];
	initStringInfo(&text);
	for (int i = 0; i < NUM_OPTIONS; i++)
		if (option_specs[i].since_version == 1 || values[option_specs[i].option] != 0)
			appendStringInfo(&text, "%s%s=%d", i > 0 ? " " : "", option_specs[i].name,
							 values[option_specs[i].option]);
	return text.data;
}

/* Can boards of these shapes count together?  Whether either is exact does not matter. */
bool
shape_equal(const Shape *a, const Shape *b)
{
	return a->score_type == b->score_type && a->scale == b->scale && a->id_type == b->id_type &&
		   a->label_type == b->label_type &&
		   memcmp(a->field_types, b->field_types, sizeof(a->field_types)) == 0 &&
		   memcmp(a->ties, b->ties, sizeof(a->ties)) == 0 && a->ranked_ties == b->ranked_ties &&
		   a->id_descending == b->id_descending && a->spec.dense == b->spec.dense &&
		   a->spec.ascending == b->spec.ascending && a->spec.top_size == b->spec.top_size &&
		   a->spec.low_max == b->spec.low_max;
}

/* Do two definitions have the same table, columns, types and options?  Names are not compared. */
bool
definition_equal(const Definition *a, const Definition *b)
{
	return a->relid == b->relid && memcmp(a->columns, b->columns, sizeof(a->columns)) == 0 &&
		   memcmp(a->types, b->types, sizeof(a->types)) == 0 && shape_equal(&a->shape, &b->shape) &&
		   a->shape.spec.exact == b->shape.spec.exact && a->low_max == b->low_max &&
		   a->public_read == b->public_read && condition_equal(a->condition, b->condition);
}

/*
 * Fill columns[] with the columns' numbers in a partition, or another relation
 * that has them under the same names.  Return false if one is missing.
 */
bool
definition_map_columns(const Definition *definition, Oid leaf, AttrNumber *columns)
{
	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
	{
		const char *name;

		columns[kind] = definition->columns[kind];
		if (leaf == definition->relid || columns[kind] == InvalidAttrNumber)
			continue;
		name = get_attname(definition->relid, columns[kind], true);
		columns[kind] = InvalidAttrNumber;
		if (name != NULL)
			columns[kind] = get_attnum(leaf, name);
		if (columns[kind] == InvalidAttrNumber)
			return false;
	}
	return true;
}

/* For definition_read_row(): replace the row's id by the form in which an entry holds it. */
void
definition_read_stored_id(const Definition *definition, const AttrNumber *columns,
						  TupleTableSlot *tuple, Row *row)
{
	Datum values[MAX_TIE_COLUMNS - 1] = {0};
	bool nulls[MAX_TIE_COLUMNS - 1] = {0};

	for (int i = 1; i < MAX_TIE_COLUMNS && columns[COLUMN_TIE_BREAK + i] != InvalidAttrNumber; i++)
		values[i - 1] = slot_getattr(tuple, columns[COLUMN_TIE_BREAK + i], &nulls[i - 1]);
	row->entry.id =
		order_store_id(&definition->shape, row->entry.id, values, nulls, &row->id_buffer);
}

/* For definition_read_row(): set a label of several columns, or return false if one is null. */
bool
definition_read_composite_label(const Definition *definition, const AttrNumber *columns,
								TupleTableSlot *tuple, Row *row)
{
	BoardId fields[MAX_BOARD_COLUMNS];

	for (int i = 0; i < definition->label_type.nfields; i++)
	{
		bool is_null;
		Datum value = slot_getattr(tuple, columns[COLUMN_BOARD + i], &is_null);

		if (is_null)
			return false;
		fields[i] = value_from_datum(definition->types[COLUMN_BOARD + i], value);
	}
	row->label = label_from_fields(&definition->label_type, fields, &row->buffer);
	return true;
}
