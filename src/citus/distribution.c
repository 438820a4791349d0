/*-------------------------------------------------------------------------
 *
 * distribution.c
 *	  Which shards hold a metric's boards, and how a query reaches each.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "citus/distribution.h"
#include "metric/parts.h"

/* Of shards of equal width, fewer than one in a million gets no sample from so many values each. */
#define SAMPLES_PER_SHARD 16

/* How much longer each further try waits for a move or a split to reach this node's catalogs */
#define RETRY_STEP_MS 10

/*
 * The metric_locate_hook.  What a distributed table has on this server is left over from
 * before, and a shard that was tracked by hand would pass for the whole table.
 */
Problem
distribution_locate(const Metric *metric, bool *elsewhere)
{
	const Definition *definition = &metric->definition;

	*elsewhere = catalogs_have_table(definition->relid);
	if (*elsewhere)
		return (Problem){
			.sqlstate = ERRCODE_FEATURE_NOT_SUPPORTED,
			.message =
				psprintf("this is not supported for metric \"%s\", whose table Citus manages",
						 definition->name),
			.hint = "Read the metric on any node, or write its ranks with approx_rank_finalize()."};
	if (!part_is_name(definition->name) && catalogs_have_shard(definition->relid))
		return (Problem){.sqlstate = ERRCODE_WRONG_OBJECT_TYPE,
						 .message =
							 psprintf("metric \"%s\" is defined on %s, which is one shard",
									  definition->name, catalog_table_name(definition->relid)),
						 .hint = "Untrack it on each node, and track the distributed table."};
	return (Problem){0};
}

/*
 * Add up the hashes of a condition's times and floats.  Citus copies a trigger as text,
 * and under some settings another node reads those as other values.
 */
static bool
hash_constants(Node *node, uint32 *hash)
{
	const Const *constant = (const Const *) node;

	if (node != NULL && IsA(node, Const) && !constant->constisnull)
	{
		Oid element = get_element_type(constant->consttype);
		Oid type = OidIsValid(element) ? element : constant->consttype;

		if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
			type == INTERVALOID || type == FLOAT4OID || type == FLOAT8OID)
			*hash += DatumGetUInt32(FunctionCall1(
				&lookup_type_cache(constant->consttype, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo,
				constant->constvalue));
	}
	return expression_tree_walker(node, hash_constants, hash);
}

/* Return a hash of what two nodes must agree on to read each other's entries. */
uint32
distribution_shape_hash(const Definition *definition)
{
	const Shape *shape = &definition->shape;
	const int32 facts[] = {shape->score_type,	  shape->scale,			shape->id_type,
						   shape->label_type,	  shape->ranked_ties,	shape->id_descending,
						   shape->spec.ascending, shape->spec.top_size, shape->spec.exact,
						   shape->spec.dense};
	uint32 hash = 0;

	if (definition->condition != NULL)
		(void) hash_constants((Node *) definition->condition->expr, &hash);
	for (Size i = 0; i < lengthof(facts); i++)
		hash = hash_combine(hash, murmurhash32(facts[i]));
	for (int i = 0; i < MAX_TIE_COLUMNS; i++)
	{
		const TieColumn *tie = &shape->ties[i];

		hash = hash_combine(hash,
							murmurhash32(tie->type << 2 | tie->descending << 1 | tie->nulls_first));
		hash = hash_combine(hash, murmurhash32(tie->scale));
	}
	return hash;
}

/* Return the shard whose range has the hash of a value, or NULL. */
static Shard *
shard_of_value(const Distribution *distribution, Datum value)
{
	TypeCacheEntry *type = lookup_type_cache(distribution->type, TYPECACHE_HASH_PROC_FINFO);
	int32 hash =
		DatumGetInt32(FunctionCall1Coll(&type->hash_proc_finfo, distribution->collation, value));
	int low = 0;
	int high = distribution->nshards;

	while (low < high)
	{
		int middle = low + (high - low) / 2;
		Shard *shard = &distribution->shards[middle];

		if (hash < shard->least_hash)
			high = middle;
		else if (hash > shard->greatest_hash)
			low = middle + 1;
		else
			return shard;
	}
	return NULL;
}

/* Make a value of a type from a number.  Return false if we cannot for this type. */
static bool
make_value(Oid type, int number, Datum *value)
{
	switch (type)
	{
		case INT2OID:
			*value = Int16GetDatum((int16) number);
			return true;
		case INT4OID:
		case DATEOID:
		case OIDOID:
			*value = UInt32GetDatum((uint32) number);
			return true;
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			*value = Int64GetDatum(number);
			return true;
		case NUMERICOID:
			*value = DirectFunctionCall1(int4_numeric, Int32GetDatum(number));
			return true;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			*value = CStringGetTextDatum(psprintf("%d", number));
			return true;
		case UUIDOID:
			*value = PointerGetDatum(memcpy(palloc0(UUID_LEN), &number, sizeof(number)));
			return true;
		default:
			return false;
	}
}

/* Find a value that leads to each shard, and choose one such shard of each node as its carrier. */
static void
find_samples(Distribution *distribution, MemoryContext context)
{
	int lacking = distribution->nshards;
	List *carriers = NIL;
	ListCell *cell;
	Datum value;

	for (int i = 0; lacking > 0 && i < SAMPLES_PER_SHARD * distribution->nshards &&
					make_value(distribution->type, i, &value);
		 i++)
	{
		Shard *shard = shard_of_value(distribution, value);
		MemoryContext caller;

		if (shard == NULL || shard->has_sample)
			continue;
		caller = MemoryContextSwitchTo(context);
		shard->has_sample = make_value(distribution->type, i, &shard->sample);
		MemoryContextSwitchTo(caller);
		lacking--;
		foreach(cell, carriers)
			if (((const Shard *) lfirst(cell))->group == shard->group)
				break;
		if (cell == NULL)
			carriers = lappend(carriers, shard);
	}
	for (int i = 0; i < distribution->nshards; i++)
	{
		foreach(cell, carriers)
			if (((const Shard *) lfirst(cell))->group == distribution->shards[i].group)
				distribution->shards[i].carrier = lfirst(cell);
	}
}

/* Note the distribution column, unless pg_catalog's = may not be the equality of its type. */
static void
set_column(Distribution *distribution, AttrNumber column)
{
	Oid type;
	int32 typmod;
	Datum unused;

	get_atttypetypmodcoll(distribution->metric->definition.relid, column, &type, &typmod,
						  &distribution->collation);
	distribution->type = getBaseType(type);
	if (make_value(distribution->type, 0, &unused) || distribution->type == BOOLOID ||
		type_is_enum(type))
		distribution->column = column;
}

/* Order shards by their hashes, and then by id. */
static int
compare_shards(const ListCell *a, const ListCell *b)
{
	const Shard *left = lfirst(a);
	const Shard *right = lfirst(b);

	if (left->least_hash != right->least_hash)
		return left->least_hash < right->least_hash ? -1 : 1;
	return (left->id > right->id) - (left->id < right->id);
}

/* Free a distribution's plans, when its memory goes. */
static void
free_plans(void *argument)
{
	Distribution *distribution = argument;

	for (Size i = 0; i < lengthof(distribution->plans); i++)
		if (distribution->plans[i] != NULL)
			SPI_freeplan(distribution->plans[i]);
}

/* Read a metric's distribution into its memory context. */
static Distribution *
load_distribution(const Metric *metric)
{
	const Definition *definition = &metric->definition;
	AttrNumber column = catalogs_hash_column(definition->relid);
	List *shards = catalogs_shards(definition->relid, column != InvalidAttrNumber);
	Distribution *distribution = MemoryContextAllocZero(metric->context, sizeof(Distribution));

	list_sort(shards, compare_shards);
	distribution->metric = metric;
	distribution->shape_hash = distribution_shape_hash(definition);
	distribution->nshards = list_length(shards);
	distribution->shards = MemoryContextAlloc(metric->context, list_length(shards) * sizeof(Shard));
	for (int i = 0; i < distribution->nshards; i++)
	{
		Shard *shard = &distribution->shards[i];

		*shard = *(Shard *) list_nth(shards, i);
		shard->part = MemoryContextStrdup(metric->context, part_name(definition->name, shard->id));
		distribution->replicated |= shard->placements > 1;
	}
	if (column != InvalidAttrNumber)
		set_column(distribution, column);
	if (distribution->column != InvalidAttrNumber)
		find_samples(distribution, metric->context);
	distribution->free_plans = (MemoryContextCallback){.func = free_plans, .arg = distribution};
	MemoryContextRegisterResetCallback(metric->context, &distribution->free_plans);
	return distribution;
}

/*
 * Return the distribution that a metric's table has now.  The caller has checked
 * rights and taken the shape, so another definition is an error.
 */
Distribution *
distribution_of(Metric *metric)
{
	Metric *now = metric->current ? metric : metric_find(metric->definition.name);

	/* This raises the error for a metric that is gone or broken. */
	if (now == NULL || !now->elsewhere)
		now = metric_refresh(metric);
	if (!now->elsewhere ||
		(now != metric && !definition_equal(&now->definition, &metric->definition)))
		problem_raise(metric_redefined_problem(metric));
	if (now->location == NULL)
	{
		MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "approx_rank shards",
													  ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		now->location = load_distribution(now);
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(scratch);
	}
	return now->location;
}

/* The same for a try, counted from 0.  A later one follows a shard that was not where we asked. */
Distribution *
distribution_for_try(Metric *metric, int try)
{
	if (try > 0)
	{
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 (long) (try - 1) * RETRY_STEP_MS, PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
		AcceptInvalidationMessages();
	}
	return distribution_of(metric);
}

/* Return which of the board columns is the distribution column, or -1. */
static int
board_field(const Distribution *distribution)
{
	const Definition *definition = &distribution->metric->definition;

	for (int i = 0; i < definition->label_type.nfields; i++)
		if (definition->columns[COLUMN_BOARD + i] == distribution->column)
			return i;
	return -1;
}

/* Are all entries of a board in one shard? */
bool
distribution_keeps_boards_whole(const Distribution *distribution)
{
	return distribution->nshards <= 1 || board_field(distribution) >= 0;
}

/* Raise an error if the metric's ranks cannot be added up over its shards. */
void
distribution_check_ranks(const Distribution *distribution)
{
	const Definition *definition = &distribution->metric->definition;

	if (definition->shape.spec.dense && !distribution_keeps_boards_whole(distribution))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("metric \"%s\" cannot have dense ranks over several shards", definition->name),
			errdetail("A score that occurs in two shards would count twice."),
			errhint("Use rank(), or distribute %s by one of the board's columns.",
					catalog_table_name(definition->relid)));
}

/* Return all of a table's shards. */
Target
target_of_table(Distribution *distribution)
{
	return (Target){.distribution = distribution,
					.shards = distribution->shards,
					.nshards = distribution->nshards};
}

/* Narrow a target to the shard of an id's or a board column's value. */
static Target
narrow(Target target, BoardId value)
{
	bool fits;
	Datum datum = value_to_column_datum(target.distribution->type, value, &fits);

	/* If it does not fit, no row has it, and any shard will say so. */
	const Shard *shard = shard_of_value(target.distribution, datum);

	if (shard == NULL)
		return target;
	return (Target){.distribution = target.distribution,
					.shards = shard,
					.nshards = 1,
					.has_value = true,
					.value = datum};
}

/* Return the shards that can have entries of a board. */
Target
target_of_board(Distribution *distribution, Label label)
{
	int field = board_field(distribution);
	Target all = target_of_table(distribution);

	if (field < 0)
		return all;
	return narrow(all, label_field(&distribution->metric->definition.label_type, label, field));
}

/* Return those of a board's shards that can have an id. */
Target
target_of_id(Target board, BoardId id)
{
	const Distribution *distribution = board.distribution;

	if (board.nshards > 1 &&
		distribution->metric->definition.columns[COLUMN_ID] == distribution->column)
		return narrow(board, id);
	return board;
}
