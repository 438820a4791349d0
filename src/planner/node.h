/*-------------------------------------------------------------------------
 *
 * node.h
 *	  The plan node that puts a question to a board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NODE_H
#define APPROX_RANK_NODE_H

#include "nodes/extensible.h"

#define NODE_NAME "approx_rank"

/* node.c */
extern Node *node_create_state(CustomScan *plan);

/* path.c */
extern void path_install_hook(void);

#endif
