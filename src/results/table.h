/*-------------------------------------------------------------------------
 *
 * table.h
 *	  A result table's name, comment, columns and indexes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESULTS_TABLE_H
#define APPROX_RANK_RESULTS_TABLE_H

#include "metric/definition.h"

typedef struct ResultTable
{
	const char *name; /* qualified and quoted */
	Oid relid;		  /* InvalidOid if it does not exist yet */
} ResultTable;

extern ResultTable finalize_table_claim(const char *given, bool may_exist, Oid source);

/* These need an SQL session of the table's owner. */
extern void finalize_table_comment(const ResultTable *table, const Definition *definition);
extern void finalize_table_index(const ResultTable *table, const Definition *definition);
extern bool finalize_table_unindex(const ResultTable *table, const Definition *definition,
								   const char *rows);
extern void finalize_table_require_fit(const ResultTable *table, TupleDesc wanted);
extern bool finalize_table_refit(const ResultTable *table, TupleDesc wanted);

#endif
