/*-------------------------------------------------------------------------
 *
 * shortcut.h
 *	  Sparing a statement the server's queue of trigger events.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHORTCUT_H
#define APPROX_RANK_SHORTCUT_H

extern void shortcut_install_hook(void);

#endif
