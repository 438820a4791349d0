/*-------------------------------------------------------------------------
 *
 * follow.h
 *	  Keeping a standby's queues in step with the WAL that it replays.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_FOLLOW_H
#define APPROX_RANK_FOLLOW_H

extern Size follow_shmem_size(void);
extern void follow_shmem_init(void);

/* The caller of these holds none of our LWLocks, and has taken a snapshot lately. */
extern bool follow_catch_up(void);
extern bool follow_await(void);
extern bool follow_attend(void);

extern const char *follow_obstacle(void);

#endif
