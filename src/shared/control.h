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

/* Our kinds of LWLock, each with a name of its own in pg_stat_activity */
typedef enum Tranche
{
	TRANCHE_FOLLOW,
	TRANCHE_BOARDS,
	TRANCHE_QUEUE,
	TRANCHE_SETS,
	TRANCHE_REGISTRY,
	TRANCHE_UNQUEUED,
	TRANCHE_MEMORY
} Tranche;

#define NUM_TRANCHES (TRANCHE_MEMORY + 1)

/* The file of saved boards.  The postmaster sets this at start-up, and the launcher at shutdown. */
typedef struct SaveState
{
	uint64 stamp;		/* tells this file from any other */
	bool attempted;		/* the launcher has set out to write a new one */
	bool written;		/* the file waits for its seal, and the next two are valid */
	uint64 index;		/* the offset of its index */
	uint64 completions; /* how many transactions had ended before it was written */
} SaveState;

/* Every field is read and written without a lock. */
typedef struct Control
{
	int tranches[NUM_TRANCHES];
	pg_atomic_uint64 next_identity;
	pg_atomic_uint64 histories;
	pg_atomic_uint64 faults;
	pg_atomic_uint64 evictions;
	pg_atomic_uint64 loads;	  /* of boards that a reader found out of memory */
	pg_atomic_uint32 logging; /* commits write their changes to the WAL */
	pg_atomic_uint32 launcher_pid;
	pg_atomic_uint32 launcher_sleeping; /* it wants waking when work turns up */
	pg_atomic_uint32 launcher_starved;	/* it found no free background worker slot */
	Latch *volatile launcher_latch;
	SaveState save;
} Control;

/* NULL unless the library is preloaded */
extern Control *control;

extern Size control_shmem_size(void);
extern void control_shmem_init(void);
extern void control_require(void);
extern uint64 control_new_identity(void);
extern uint64 control_new_history_position(void);
extern void control_wake_launcher(void);
extern bool control_worker_is_running(void);

#endif
