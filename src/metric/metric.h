/*-------------------------------------------------------------------------
 *
 * metric.h
 *	  A metric as the catalogs have it now, cached by name.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_METRIC_H
#define APPROX_RANK_METRIC_H

#include "lib/ilist.h"

#include "metric/definition.h"
#include "shared/shared_metric.h"

/* A table that holds rows: the tracked one, or a partition of it */
typedef struct Leaf
{
	Oid relid;
	AttrNumber columns[NUM_COLUMN_KINDS];
} Leaf;

/*
 * A metric stays readable to the end of the transaction, even once it is not
 * current.  metric_unchanged() must compare whatever metric_load() fills in.
 */
typedef struct Metric
{
	Definition definition; /* name and relid always; the rest if "defined" */
	bool defined;
	Problem problem; /* why its boards cannot be served */
	MetricKey key;
	List *tables;	 /* all that have a trigger with its name */
	List *relations; /* the tracked table and its partitions, parents first */
	List *leaves;
	uint64 fingerprint;		  /* of the leaves' storage and the triggers' versions */
	TransactionId changed_by; /* a transaction of ours that the fingerprint reflects */
	bool detaching;			  /* a partition is left out, but still has its trigger */
	bool all_triggers_ours;	  /* if changed here: so others are locked out */
	bool fires_always;		  /* no trigger is skipped by logical replication */

	bool current;		/* no invalidation has concerned it; but see metric_still_holds() */
	Oid allowed_reader; /* a role whose right to read is known */
	MemoryContext context;
	dlist_node cache_link;
} Metric;

/* load.c */
extern void metric_load(Metric *metric, const char *name, List *tables);

/* metric.c */
extern Metric *metric_find(const char *name);
extern Metric *metric_find_by_key(MetricKey key, bool *exists);
extern List *metric_names(void);
extern int metric_count(void);
extern bool metric_unchanged(const Metric *a, const Metric *b);
extern bool metric_still_holds(const Metric *metric);
extern Metric *metric_refresh(Metric *metric);
extern bool metric_changed_here(const Metric *metric);
extern void metric_announce_names(void);
extern void metric_end_transaction(void);

#endif
