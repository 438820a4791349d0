/*-------------------------------------------------------------------------
 *
 * definition.c
 *	  What a metric ranks, and how its trigger says so.
 *
 * The definition trigger's UPDATE OF list holds the columns, each once, so they
 * follow renames.  Its second argument gives each role's place in that list,
 * and the options.  Dumps store this text: a new form needs a new version.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metric/definition.h"

enum
{
	OPTION_VERSION = NUM_COLUMN_KINDS,
	OPTION_ASCENDING,
	OPTION_TOP_SIZE,
	OPTION_LOW_MAX,
	OPTION_PUBLIC_READ,
	NUM_OPTIONS
};

static const struct
{
	const char *name;
	int least;
	int most;
} options[NUM_OPTIONS] = {
	[COLUMN_ID] = {"id", 1, NUM_COLUMN_KINDS},
	[COLUMN_SCORE] = {"score", 1, NUM_COLUMN_KINDS},
	[COLUMN_BOARD] = {"board", 0, NUM_COLUMN_KINDS},
	[COLUMN_EXCLUDE] = {"exclude", 0, NUM_COLUMN_KINDS},
	[OPTION_VERSION] = {"version", 1, 1},
	[OPTION_ASCENDING] = {"ascending", 0, 1},
	[OPTION_TOP_SIZE] = {"top_size", 1, BOARD_MAX_TOP_SIZE},
	[OPTION_LOW_MAX] = {"low_max", BOARD_NO_LOW, BOARD_MAX_LOW_MAX},
	[OPTION_PUBLIC_READ] = {"public_read", 0, 1},
};

static const char *const type_hints[NUM_COLUMN_KINDS] = {
	[COLUMN_ID] = "An id must be a smallint, integer, bigint, uuid, text or varchar.",
	[COLUMN_SCORE] =
		"A score must be a smallint, integer, bigint, real, double precision, numeric or interval.",
	[COLUMN_BOARD] =
		"A board must be a smallint, integer, bigint, uuid, text, varchar, date, enum or boolean.",
	[COLUMN_EXCLUDE] = "An exclude column must be a boolean.",
};

void
problem_raise(Problem problem)
{
	if (problem.sqlstate != 0)
		ereport(ERROR, errcode(problem.sqlstate), errmsg_internal("%s", problem.message),
				errhint("%s", problem.hint));
}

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

/* Can this relation be tracked, or be a partition of one that is? */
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

static bool
classify_column(Definition *definition, ColumnKind role, int32 typmod)
{
	Shape *shape = &definition->shape;
	Oid type = definition->types[role];

	switch (role)
	{
		case COLUMN_ID:
			shape->id_type = value_classify(type);
			shape->spec.byte_ids = value_is_bytes(shape->id_type);
			return shape->id_type == VALUE_INT || shape->spec.byte_ids;
		case COLUMN_SCORE:
			return score_classify(type, typmod, shape);
		case COLUMN_BOARD:
			shape->label_type = value_classify(type);
			return shape->label_type != VALUE_NONE;
		default:
			return type == BOOLOID;
	}
}

static Problem
complete_column(Definition *definition, ColumnKind role)
{
	HeapTuple tuple = SearchSysCacheCopyAttNum(definition->relid, definition->columns[role]);
	Form_pg_attribute column;
	int32 typmod;

	if (!HeapTupleIsValid(tuple))
		return (Problem){ERRCODE_UNDEFINED_COLUMN,
						 psprintf("the %s column of metric \"%s\" is gone", options[role].name,
								  definition->name),
						 "Track the metric again."};
	column = (Form_pg_attribute) GETSTRUCT(tuple);
	if (column->attgenerated != '\0' && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
		return (Problem){
			ERRCODE_DATATYPE_MISMATCH,
			psprintf("virtual generated column \"%s\" cannot be tracked", NameStr(column->attname)),
			"Make it a STORED generated column."};
	typmod = column->atttypmod;
	definition->types[role] = getBaseTypeAndTypmod(column->atttypid, &typmod);
	if (!classify_column(definition, role, typmod))
		return (Problem){ERRCODE_DATATYPE_MISMATCH,
						 psprintf("%s column \"%s\" has unsupported type %s", options[role].name,
								  NameStr(column->attname), format_type_be(column->atttypid)),
						 type_hints[role]};
	return (Problem){0};
}

/* Given the table, columns and options, works out the types and the shape. */
Problem
definition_complete(Definition *definition)
{
	Problem problem = {0};

	for (int role = 0; role < NUM_COLUMN_KINDS && problem.sqlstate == 0; role++)
		if (definition->columns[role] != InvalidAttrNumber)
			problem = complete_column(definition, role);
	definition->shape.spec.low_max =
		score_is_integer(&definition->shape) ? definition->low_max : BOARD_NO_LOW;
	return problem;
}

static bool
parse_options(const char *text, int *values)
{
	for (int i = 0; i < NUM_OPTIONS; i++)
	{
		size_t length = strlen(options[i].name);
		char *end;
		long value;

		if (strncmp(text, options[i].name, length) != 0 || text[length] != '=')
			return false;
		text += length + 1;
		value = strtol(text, &end, 10);
		if (end == text || value < options[i].least || value > options[i].most)
			return false;
		values[i] = (int) value;
		text = end + (*end == ' ');
	}
	return *text == '\0';
}

Problem
definition_parse(const TriggerRow *trigger, Definition *definition)
{
	int values[NUM_OPTIONS] = {0};
	bool valid = parse_options(trigger->options, values);

	memset(definition, 0, sizeof(Definition));
	strlcpy(definition->name, trigger->metric, sizeof(definition->name));
	definition->relid = trigger->relid;
	for (int role = 0; valid && role < NUM_COLUMN_KINDS; role++)
	{
		valid = values[role] <= trigger->ncolumns;
		if (valid && values[role] > 0)
			definition->columns[role] = trigger->columns[values[role] - 1];
	}
	if (!valid)
		return (Problem){ERRCODE_INVALID_OBJECT_DEFINITION,
						 psprintf("trigger \"%s\" has options that approx_rank cannot read",
								  NameStr(trigger->name)),
						 "Define metrics with approx_rank_track()."};
	definition->shape.spec.ascending = values[OPTION_ASCENDING];
	definition->shape.spec.top_size = values[OPTION_TOP_SIZE];
	definition->low_max = values[OPTION_LOW_MAX];
	definition->public_read = values[OPTION_PUBLIC_READ];
	return definition_complete(definition);
}

/* The trigger's second argument, and the column numbers for its UPDATE OF */
char *
definition_options(const Definition *definition, List **columns)
{
	int values[NUM_OPTIONS] = {[OPTION_VERSION] = 1,
							   [OPTION_ASCENDING] = definition->shape.spec.ascending,
							   [OPTION_TOP_SIZE] = definition->shape.spec.top_size,
							   [OPTION_LOW_MAX] = definition->low_max,
							   [OPTION_PUBLIC_READ] = definition->public_read};
	StringInfoData text;

	*columns = NIL;
	for (int role = 0; role < NUM_COLUMN_KINDS; role++)
	{
		if (definition->columns[role] == InvalidAttrNumber)
			continue;
		*columns = list_append_unique_int(*columns, definition->columns[role]);
		while (list_nth_int(*columns, values[role]++) != definition->columns[role])
			continue;
	}
	initStringInfo(&text);
	for (int i = 0; i < NUM_OPTIONS; i++)
		appendStringInfo(&text, "%s%s=%d", i > 0 ? " " : "", options[i].name, values[i]);
	return text.data;
}

bool
shape_equal(const Shape *a, const Shape *b)
{
	return a->score_type == b->score_type && a->scale == b->scale && a->id_type == b->id_type &&
		   a->label_type == b->label_type && a->spec.ascending == b->spec.ascending &&
		   a->spec.top_size == b->spec.top_size && a->spec.low_max == b->spec.low_max;
}

bool
definition_equal(const Definition *a, const Definition *b)
{
	return a->relid == b->relid && memcmp(a->columns, b->columns, sizeof(a->columns)) == 0 &&
		   shape_equal(&a->shape, &b->shape) && a->low_max == b->low_max &&
		   a->public_read == b->public_read;
}

/* A partition may number its columns differently. */
bool
definition_map_columns(const Definition *definition, Oid leaf, AttrNumber *columns)
{
	for (int role = 0; role < NUM_COLUMN_KINDS; role++)
	{
		const char *name;

		columns[role] = definition->columns[role];
		if (leaf == definition->relid || columns[role] == InvalidAttrNumber)
			continue;
		name = get_attname(definition->relid, columns[role], true);
		columns[role] = InvalidAttrNumber;
		if (name != NULL)
			columns[role] = get_attnum(leaf, name);
		if (columns[role] == InvalidAttrNumber)
			return false;
	}
	return true;
}
