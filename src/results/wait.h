/*-------------------------------------------------------------------------
 *
 * wait.h
 *	  Waiting for the transactions that are writing a table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESULTS_WAIT_H
#define APPROX_RANK_RESULTS_WAIT_H

#include "nodes/pg_list.h"

extern void finalize_wait_for_writers(List *relids);

#endif
