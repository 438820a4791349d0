/*-------------------------------------------------------------------------
 *
 * catalog.h
 *	  Our triggers, as pg_trigger has them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CATALOG_H
#define APPROX_RANK_CATALOG_H

#include "access/attnum.h"
#include "catalog/pg_trigger.h"
#include "nodes/pg_list.h"

#include "image/image.h"
#include "metric/condition.h"

#define TRIGGER_FUNCTION "approx_rank_trigger"
#define RECEIVE_FUNCTION "approx_rank_receive"

/* Our heavyweight locks are on pg_trigger's class, where the server uses subid 0. */
#define BUILD_LOCK_SUBID 1
#define NAME_LOCK_SUBID 2
#define PUBLISH_LOCK_SUBID 3
#define BOARD_LOCK_SUBID 4

/* What a metric uses a column for */
typedef enum ColumnKind
{
	COLUMN_ID,
	COLUMN_SCORE,
	COLUMN_EXCLUDE,
	COLUMN_TIE_BREAK,									/* the first of MAX_TIE_COLUMNS in a row */
	COLUMN_BOARD = COLUMN_TIE_BREAK + MAX_TIE_COLUMNS,	/* likewise of MAX_BOARD_COLUMNS */
	COLUMN_CONDITION = COLUMN_BOARD + MAX_BOARD_COLUMNS /* likewise of MAX_CONDITION_COLUMNS */
} ColumnKind;

#define NUM_COLUMN_KINDS (COLUMN_CONDITION + MAX_CONDITION_COLUMNS)

static inline bool
column_is_tie(ColumnKind kind)
{
	return kind >= COLUMN_TIE_BREAK && kind < COLUMN_BOARD;
}

typedef enum TriggerKind
{
	KIND_MALFORMED,
	KIND_ROW,		/* reports changes */
	KIND_DEFINITION /* holds the columns and options */
} TriggerKind;

/* A copy of what we need from a row of pg_trigger */
typedef struct TriggerRow
{
	Oid oid;
	Oid relid;
	Oid parent; /* if cloned to a partition */
	NameData name;
	TransactionId xmin; /* the row's version: survives freezing and VACUUM FULL */
	char enabled;
	TriggerKind kind;
	const char *metric; /* empty if the argument is missing */
	const char *options;
	const char *when; /* the WHEN clause as the catalog stores it, or NULL */
	bool for_rows;
	bool for_truncate;
	int ncolumns;
	AttrNumber columns[NUM_COLUMN_KINDS];
} TriggerRow;

extern Oid catalog_trigger_function(void);
extern Oid catalog_schema(void);
extern char *catalog_extension_version(void);

/*
 * These find only triggers that call approx_rank_trigger().  With "own", they
 * also see the changes of the command that is running.
 */
extern TriggerRow *catalog_trigger(Oid oid, bool own);
extern TriggerRow *catalog_root_trigger(Oid oid, bool own);
extern TriggerRow *catalog_metric_trigger(Oid relid, const char *metric, TriggerKind kind,
										  bool own);
extern TriggerRow *catalog_clone(Oid relid, Oid parent_trigger);
extern List *catalog_metric_triggers(Oid relid, const char *metric);
extern List *catalog_table_triggers(Oid relid, bool own);
extern List *catalog_all_triggers(void);

extern char *catalog_usual_trigger_name(const char *metric, TriggerKind kind);
extern char catalog_due_firing(Oid oid);
extern void catalog_update_trigger(Oid oid, char enabled, const char *when);
extern void catalog_remove_truncate_event(Oid oid);

extern char *catalog_table_name(Oid relid);
extern AttrNumber catalog_column(Oid relid, const char *name);
extern List *catalog_children(Oid relid, bool *detaching);
extern bool catalog_is_detaching(Oid relid);
extern bool catalog_is_subscribed(Oid relid);
extern List *catalog_typed_tables(Oid type);
extern bool catalog_is_rewriting(void);
extern void catalog_lock_name(const char *metric);
extern void catalog_report_malformed(const char *name);

#endif
