/*-------------------------------------------------------------------------
 *
 * worker.h
 *	  The background processes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WORKER_H
#define APPROX_RANK_WORKER_H

#include "postmaster/bgworker.h"

typedef enum WorkerKind
{
	WORKER_BUILDER,
	WORKER_PUBLISHER
} WorkerKind;

#define NUM_WORKER_KINDS (WORKER_PUBLISHER + 1)

/* In bgw_extra */
typedef struct WorkerOrders
{
	Oid database;
	WorkerKind kind;
	bool at_startup; /* first look for the database's metrics */
} WorkerOrders;

extern void launcher_register(void);
extern void launcher_describe_worker(BackgroundWorker *worker, const char *type,
									 const char *function);
extern void worker_connect(Oid database);
extern void worker_attend_to_signals(void);
extern PGDLLEXPORT void approx_rank_launcher_main(Datum unused);
extern PGDLLEXPORT void approx_rank_worker_main(Datum bulk);

#endif
