/*-------------------------------------------------------------------------
 *
 * query.h
 *	  A metric's entries in SQL: the pieces that queries are made of.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_QUERY_H
#define APPROX_RANK_QUERY_H

#include "metric/definition.h"
#include "util/sql.h"

extern const char *query_column(const Definition *definition, ColumnKind kind);
extern const char *query_sort_key(const Definition *definition, ColumnKind kind);
extern const char *query_board_sort_keys(const Definition *definition);
extern char *query_equals(const Definition *definition, ColumnKind kind, BoardId value,
						  SqlArguments *arguments);
extern char *query_entries(const Definition *definition, Oid relid, const Label *label,
						   SqlArguments *arguments);

#endif
