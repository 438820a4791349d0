/*-------------------------------------------------------------------------
 *
 * parse.h
 *	  Reading a definition from the window query that it replaces.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PARSE_H
#define APPROX_RANK_PARSE_H

#include "nodes/parsenodes.h"

#include "metric/definition.h"

#define MAX_QUERY_BYTES 65536

/* A query with the right outline, whose columns are yet to be looked up */
typedef struct WindowQuery
{
	const char *text;
	SelectStmt *select;
	Oid relid; /* not locked */
} WindowQuery;

extern WindowQuery parse_outline(const char *text);
extern void parse_definition(const WindowQuery *query, Definition *definition);

#endif
