/*-------------------------------------------------------------------------
 *
 * spare.h
 *	  Sparing an UPDATE the triggers that would find nothing to do.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SPARE_H
#define APPROX_RANK_SPARE_H

extern void spare_install_hook(void);

#endif
