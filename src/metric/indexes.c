/*-------------------------------------------------------------------------
 *
 * indexes.c
 *	  The indexes of a table that lead to a board's rows.
 *
 * Only the catalogs are read.  Opening an index could wait for a REINDEX, and
 * asking the relation cache for its predicate would evaluate its owner's functions.
 *
 * Indexes are chosen from the catalogs as they are now.  A scan may have an older
 * snapshot, so it asks index_serves() before it uses one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_index.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "metric/clauses.h"
#include "metric/indexes.h"

/* An index under consideration */
typedef struct Candidate
{
	const Definition *definition;
	Relation table;
	const AttrNumber *columns;
	HeapTuple tuple; /* of pg_index */
	IndexPath path;
} Candidate;

/* Is an expression just this column? */
static bool
is_column(const void *node, AttrNumber column)
{
	return column != InvalidAttrNumber && IsA(node, Var) &&
		   ((const Var *) node)->varattno == column;
}

/* If the exclude column has a validated NOT NULL, note in the path since when, and return true. */
static bool
rely_on_not_null(Candidate *candidate)
{
	HeapTuple row =
		compat_not_null_row(RelationGetRelid(candidate->table), candidate->columns[COLUMN_EXCLUDE]);
	IndexPath *path = &candidate->path;

	if (!HeapTupleIsValid(row) || !compat_not_null_is_valid(row))
		return false;
	path->not_null_xmin = HeapTupleHeaderGetXmin(row->t_data);
	if (TransactionIdIsCurrentTransactionId(path->not_null_xmin))
		path->not_null_command = HeapTupleHeaderGetCmin(row->t_data);
	return true;
}

/*
 * Does a clause of an index's predicate leave out just the excluded rows?  A row whose
 * exclude column is NULL is an entry, but passes neither NOT nor IS FALSE.
 */
static bool
omits_excluded(Candidate *candidate, const Node *clause)
{
	AttrNumber exclude = candidate->columns[COLUMN_EXCLUDE];
	const Node *tested = NULL;
	bool needs_not_null = true;

	if (is_notclause(clause))
		tested = (const Node *) get_notclausearg(clause);
	else if (IsA(clause, BooleanTest))
	{
		const BooleanTest *test = (const BooleanTest *) clause;

		needs_not_null = test->booltesttype != IS_NOT_TRUE;
		if (test->booltesttype == IS_NOT_TRUE || test->booltesttype == IS_FALSE)
			tested = (const Node *) test->arg;
	}
	if (tested == NULL || !is_column(tested, exclude) ||
		(needs_not_null && !rely_on_not_null(candidate)))
		return false;
	candidate->path.omits_excluded = true;
	return true;
}

/* Is the index without a predicate, or has it one that every entry passes? */
static bool
has_every_entry(Candidate *candidate)
{
	const Definition *definition = candidate->definition;
	List *clauses = clauses_of_index(candidate->tuple);
	ListCell *cell;

	foreach(cell, clauses)
		if (!omits_excluded(candidate, lfirst(cell)) &&
			!clauses_entries_pass(definition, candidate->columns, lfirst(cell)))
			return false;
	candidate->path.meets_condition =
		definition->condition != NULL &&
		clauses_imply_condition(definition, candidate->columns, clauses);
	return true;
}

/* Return one of the vectors in pg_index that have an element for each key. */
static void *
index_array(const Candidate *candidate, AttrNumber column)
{
	bool is_null;

	return DatumGetPointer(SysCacheGetAttr(INDEXRELID, candidate->tuple, column, &is_null));
}

/* Extend a path by the index's next key, if that is this column in its usual order. */
static bool
take_key(const Candidate *candidate, IndexPath *path, ColumnKind kind)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(candidate->tuple);
	int at = path->nkeys;
	PathKey *key = &path->keys[at];
	TypeCacheEntry *type;
	Oid opclass;
	int16 options;

	if (at == Min(index->indnkeyatts, MAX_PATH_KEYS) ||
		candidate->columns[kind] == InvalidAttrNumber ||
		index->indkey.values[at] != candidate->columns[kind])
		return false;
	type = lookup_type_cache(candidate->definition->types[kind], TYPECACHE_BTREE_OPFAMILY);
	opclass = ((oidvector *) index_array(candidate, Anum_pg_index_indclass))->values[at];
	if (get_opclass_family(opclass) != type->btree_opf ||
		get_opclass_input_type(opclass) != type->btree_opintype)
		return false;
	options = ((int2vector *) index_array(candidate, Anum_pg_index_indoption))->values[at];
	key->kind = kind;
	key->descending = (options & INDOPTION_DESC) != 0;
	key->nulls_first = (options & INDOPTION_NULLS_FIRST) != 0;
	key->collation = ((oidvector *) index_array(candidate, Anum_pg_index_indcollation))->values[at];
	for (int strategy = 1; strategy <= BTMaxStrategyNumber; strategy++)
		key->operators[strategy - 1] = get_opcode(get_opfamily_member(
			type->btree_opf, type->btree_opintype, type->btree_opintype, (int16) strategy));
	path->nkeys++;
	return true;
}

/* Extend a path for as long as the next key is a board column.  They may come in any order. */
static void
take_board_keys(const Candidate *candidate, IndexPath *path)
{
	for (int field = 0; field < candidate->definition->label_type.nfields; field++)
		if (path->nkeys < MAX_BOARD_COLUMNS && take_key(candidate, path, COLUMN_BOARD + field))
			field = -1;
}

/* Is the last key taken, an id, in the order of its bytes? */
static bool
sorts_as_ids_do(const IndexPath *path)
{
	Oid collation = path->keys[path->nkeys - 1].collation;

	return !OidIsValid(collation) || compat_collation_is_c(collation);
}

/* Does the index store both the id and the score? */
static bool
covers_entries(const IndexPath *path)
{
	return path->columns[COLUMN_ID] != InvalidAttrNumber &&
		   path->columns[COLUMN_SCORE] != InvalidAttrNumber;
}

/* How much reading does an index spare?  Rows that are no entries count most, then the table. */
static int
savings(const IndexPath *path)
{
	return (path->meets_condition ? 2 : 0) + (covers_entries(path) ? 1 : 0);
}

/* Prefer more board columns, then more of the list order, then the index that spares most. */
static void
keep_better(IndexPath *best, const IndexPath *path)
{
	if (!OidIsValid(best->oid) || path->prefix > best->prefix ||
		(path->prefix == best->prefix &&
		 (path->nkeys > best->nkeys ||
		  (path->nkeys == best->nkeys && savings(path) > savings(best)))))
		*best = *path;
}

/* Make the candidate the choice for each use at which it beats the choice so far. */
static void
consider(Candidate *candidate, IndexChoice *choice)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(candidate->tuple);
	const Shape *shape = &candidate->definition->shape;
	IndexPath *path = &candidate->path;
	IndexPath longer;

	for (int kind = 0; kind < NUM_COLUMN_KINDS; kind++)
		for (int i = 0; i < index->indnatts; i++)
			if (candidate->columns[kind] != InvalidAttrNumber &&
				index->indkey.values[i] == candidate->columns[kind])
				path->columns[kind] = (AttrNumber) (i + 1);
	take_board_keys(candidate, path);
	path->prefix = path->nkeys;
	if (path->prefix > 0)
		keep_better(&choice->by_board, path);

	longer = *path;
	if (take_key(candidate, &longer, COLUMN_ID))
	{
		longer.levels = sorts_as_ids_do(&longer);
		take_board_keys(candidate, &longer);
		keep_better(&choice->by_id, &longer);
	}

	longer = *path;
	if (!take_key(candidate, &longer, COLUMN_SCORE))
		return;
	if ((!shape->spec.tie_break || take_key(candidate, &longer, COLUMN_TIE_BREAK)) &&
		shape->id_prefix == 0 && take_key(candidate, &longer, COLUMN_ID) &&
		!sorts_as_ids_do(&longer))
		longer.nkeys--;
	longer.levels = longer.nkeys - longer.prefix;
	keep_better(&choice->by_score, &longer);
}

/* Is an index a B-tree?  False if it has just been dropped. */
static bool
is_btree(Oid index)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index));

	return HeapTupleIsValid(tuple) && ((Form_pg_class) GETSTRUCT(tuple))->relam == BTREE_AM_OID;
}

/* Choose among a locked table's indexes.  "columns" are numbered as in that table. */
void
indexes_choose(const Definition *definition, Relation table, const AttrNumber *columns,
			   IndexChoice *choice)
{
	List *oids = RelationGetIndexList(table);
	ListCell *cell;

	memset(choice, 0, sizeof(IndexChoice));
	foreach(cell, oids)
	{
		Candidate candidate = {
			.definition = definition,
			.table = table,
			.columns = columns,
			.tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell))),
			.path.oid = lfirst_oid(cell)};
		Form_pg_index index;

		if (!HeapTupleIsValid(candidate.tuple))
			continue;
		index = (Form_pg_index) GETSTRUCT(candidate.tuple);
		if (!index->indisvalid || !is_btree(lfirst_oid(cell)) || !has_every_entry(&candidate))
			continue;

		candidate.path.xmin = HeapTupleHeaderGetXmin(candidate.tuple->t_data);
		candidate.path.check_xmin = index->indcheckxmin;

		/* Do not let an index that is too new for our snapshots displace one that serves them. */
		if (index->indcheckxmin && !TransactionIdPrecedes(candidate.path.xmin, TransactionXmin))
			choice->transient = true;
		else
			consider(&candidate, choice);
	}
}

/* Does a path lead to every entry that a snapshot sees?  False if it has no index. */
bool
index_serves(const IndexPath *path, Snapshot snapshot)
{
	if (!OidIsValid(path->oid))
		return false;

	/*
	 * The planner's test: an index that was built over HOT chains lacks their older
	 * versions.  An imported snapshot can be older than those we had when we chose.
	 */
	if (path->check_xmin && !TransactionIdPrecedes(path->xmin, snapshot->xmin))
		return false;

	/* CREATE INDEX CONCURRENTLY waits for older snapshots, but not for a standby's. */
	if (snapshot->takenDuringRecovery && XidInMVCCSnapshot(path->xmin, snapshot))
		return false;

	/* A snapshot from before SET NOT NULL may see NULLs, which the predicate leaves out. */
	if (!TransactionIdIsValid(path->not_null_xmin))
		return true;
	if (TransactionIdIsCurrentTransactionId(path->not_null_xmin))
		return path->not_null_command < snapshot->curcid;
	return !XidInMVCCSnapshot(path->not_null_xmin, snapshot);
}
