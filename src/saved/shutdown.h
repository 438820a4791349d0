/*-------------------------------------------------------------------------
 *
 * shutdown.h
 *	  Saving the boards when the launcher exits because the server is stopping.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SHUTDOWN_H
#define APPROX_RANK_SHUTDOWN_H

extern void shutdown_save_boards(int code, Datum unused);

#endif
