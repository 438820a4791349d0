/*-------------------------------------------------------------------------
 *
 * alter.h
 *	  Keeping metrics whole through migrations.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ALTER_H
#define APPROX_RANK_ALTER_H

extern bool alter_is_truncating(void);
extern void alter_install_hooks(void);

#endif
