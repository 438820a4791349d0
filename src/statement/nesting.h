/*-------------------------------------------------------------------------
 *
 * nesting.h
 *	  Noticing that statements have ended.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NESTING_H
#define APPROX_RANK_NESTING_H

extern void nesting_install_hooks(void);
extern void nesting_call(void (*function)(void *argument), void *argument);
extern void nesting_end_if_outermost(void);

#endif
