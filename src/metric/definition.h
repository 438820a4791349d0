/*-------------------------------------------------------------------------
 *
 * definition.h
 *	  What a metric ranks, and how its trigger says so.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DEFINITION_H
#define APPROX_RANK_DEFINITION_H

#include "executor/tuptable.h"

#include "metric/catalog.h"
#include "shared/settings.h"
#include "types/label_sql.h"
#include "types/order.h"

/*
 * What defines a metric, and what follows from the columns' types.  Of the shape,
 * the definer sets spec.ascending, .top_size, .exact and .dense, each tie column's
 * direction and NULLS order, ranked_ties and id_descending.  definition_complete()
 * fills in the rest.
 */
typedef struct Definition
{
	char name[MAX_NAME_BYTES + 1];
	Oid relid;
	AttrNumber columns[NUM_COLUMN_KINDS]; /* zero for a kind that is not used */
	Oid types[NUM_COLUMN_KINDS];		  /* base types */
	Shape shape;
	LabelType label_type;
	Condition *condition; /* NULL if there is none; a copy of the definition shares it */
	int32 low_max;		  /* as asked for, though only integer scores use it */
	bool public_read;
} Definition;

/* An error to be raised later, or never */
typedef struct Problem
{
	int sqlstate; /* zero if there is none */
	const char *message;
	const char *hint;
} Problem;

/* A table's row as an entry.  It may point into itself, the tuple and the current context. */
typedef struct Row
{
	BoardEntry entry;
	Label label;
	LabelBuffer buffer;
	IdBuffer id_buffer;
} Row;

extern void problem_raise(Problem problem);
extern Problem definition_check_table(Oid relid);
extern Problem definition_check_column(const Definition *definition, ColumnKind kind);
extern Problem definition_set_condition(Definition *definition, const Expr *expr);
extern Problem definition_complete(Definition *definition);
extern Problem definition_check_new_type(const Definition *definition, ColumnKind kind, Oid type,
										 int32 typmod);
extern void definition_notice_precision(const Definition *definition, ColumnKind kind);
extern Problem definition_parse(const TriggerRow *trigger, Definition *definition);
extern char *definition_options(const Definition *definition, List **columns, int *version);
extern bool shape_equal(const Shape *a, const Shape *b);
extern bool definition_equal(const Definition *a, const Definition *b);
extern bool definition_map_columns(const Definition *definition, Oid leaf, AttrNumber *columns);
extern void definition_read_stored_id(const Definition *definition, const AttrNumber *columns,
									  TupleTableSlot *tuple, Row *row);
extern bool definition_read_composite_label(const Definition *definition, const AttrNumber *columns,
											TupleTableSlot *tuple, Row *row);

/*
 * Read a tuple as an entry, or return false if it is none.  "columns" are
 * numbered as in the tuple's table.  Call it in a short-lived memory context.
 */
static inline bool
definition_read_row(const Definition *definition, const AttrNumber *columns, TupleTableSlot *tuple,
					Row *row)
{
	const Shape *shape = &definition->shape;
	const Datum *values = tuple->tts_values;
	const bool *nulls = tuple->tts_isnull;
	int id = columns[COLUMN_ID] - 1;
	int score = columns[COLUMN_SCORE] - 1;
	int board = columns[COLUMN_BOARD] - 1;
	int exclude = columns[COLUMN_EXCLUDE] - 1;

	slot_getsomeattrs(tuple, Max(Max(id, score), Max(board, exclude)) + 1);
	if (nulls[id] || nulls[score] || (board >= 0 && nulls[board]) ||
		(exclude >= 0 && !nulls[exclude] && DatumGetBool(values[exclude])))
		return false;
	if (definition->condition != NULL &&
		!condition_holds(definition->condition, &columns[COLUMN_CONDITION], tuple))
		return false;
	row->entry.key = score_to_key(shape, values[score]);
	row->entry.id = value_from_datum(definition->types[COLUMN_ID], values[id]);
	row->entry.tie = (BoardTie){0, false};
	row->label = (Label){NULL, 0};
	if (shape->spec.tie_break)
	{
		bool is_null;
		Datum tie = slot_getattr(tuple, columns[COLUMN_TIE_BREAK], &is_null);

		row->entry.tie = tie_from_datum(shape, tie, is_null);
	}
	if (unlikely(!order_ids_are_plain(shape)))
		definition_read_stored_id(definition, columns, tuple, row);
	if (board < 0)
		return true;
	if (shape->label_type == VALUE_ROW)
		return definition_read_composite_label(definition, columns, tuple, row);
	row->label = value_to_label(shape->label_type,
								value_from_datum(definition->types[COLUMN_BOARD], values[board]),
								&row->buffer);
	return true;
}

#endif
