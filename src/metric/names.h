/*-------------------------------------------------------------------------
 *
 * names.h
 *	  A backend's index from a metric's name to the tables with its triggers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NAMES_H
#define APPROX_RANK_NAMES_H

#include "nodes/pg_list.h"

extern void names_read_all(void);

/* These need an earlier names_read_all(). */
extern void names_read_table(Oid relid);
extern List *names_tables(const char *name);
extern List *names_list(void);
extern int names_count(void);

#endif
