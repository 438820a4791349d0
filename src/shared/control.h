/*-------------------------------------------------------------------------
 *
 * control.h
 *	  The root of the extension's shared memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CONTROL_H
#define APPROX_RANK_CONTROL_H

#include "port/atomics.h"
#include "storage/latch.h"

/* Every field is read and written without a lock. */
typedef struct Control
{
	int tranche; /* of all our LWLocks */
	pg_atomic_uint64 next_identity;
	pg_atomic_uint64 faults;
	pg_atomic_uint64 publish_paid_until; /* a TimestampTz; see publish.c */
	pg_atomic_uint32 launcher_pid;
	pg_atomic_uint32 launcher_sleeping; /* it wants waking when work turns up */
	pg_atomic_uint32 launcher_starved;	/* it found no free worker slot */
	Latch *volatile launcher_latch;
} Control;

/* NULL unless the library is preloaded */
extern Control *control;

extern Size control_shmem_size(void);
extern void control_shmem_init(void);
extern void control_require(void);
extern uint64 control_new_identity(void);
extern void control_wake_launcher(void);
extern void control_count_fault(Oid database, Oid trigger, const char *what);

#endif
