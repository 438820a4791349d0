/*-------------------------------------------------------------------------
 *
 * accelerate.h
 *	  The setting approx_rank.accelerate, and the planner hook that acts on it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ACCELERATE_H
#define APPROX_RANK_ACCELERATE_H

typedef enum AccelerateMode
{
	ACCELERATE_OFF,
	ACCELERATE_ON,
	ACCELERATE_CHECK
} AccelerateMode;

extern int setting_accelerate;

/* setting.c */
extern void accelerate_define_setting(void);

/* accelerate.c */
extern void accelerate_install_hooks(void);

#endif
