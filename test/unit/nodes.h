/*-------------------------------------------------------------------------
 *
 * nodes.h
 *	  An allocator of tree nodes that counts them, and fails on request.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TEST_NODES_H
#define APPROX_RANK_TEST_NODES_H

#include <setjmp.h>

#include "support.h"

/* Of the nodes that are allocated now */
extern int64 nodes_live(void);
extern int64 nodes_live_bytes(void);

/* Of this thread's calls so far */
extern int64 nodes_allocated(bool local);
extern int64 nodes_refused(void);

extern void nodes_install(void);

/* Grants "granted" more nodes and refuses the rest: by a longjmp to "escape", unless NULL. */
extern void nodes_limit(int64 granted, jmp_buf *escape);
extern void nodes_unlimit(void);

#endif
