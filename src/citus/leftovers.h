/*-------------------------------------------------------------------------
 *
 * leftovers.h
 *	  Giving up a table's own boards when it is distributed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_LEFTOVERS_H
#define APPROX_RANK_CITUS_LEFTOVERS_H

extern void leftovers_install_hook(void);

#endif
