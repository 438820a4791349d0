/*-------------------------------------------------------------------------
 *
 * scope.h
 *	  Which boards one scan serves, and the scan that collects them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCOPE_H
#define APPROX_RANK_SCOPE_H

#include "builder/collector.h"
#include "metric/tables.h"
#include "util/map.h"

/*
 * The boards whose labels agree with one in some fields: with all fields just
 * that board, and with none every board.  Or, if "partition" is set, the one
 * board and whichever others the scan comes across.
 */
typedef struct Scope
{
	LabelType type;
	Label label;
	uint32 fields; /* a bit for each */
	Oid partition; /* the first that is scanned */
} Scope;

/* One metric's part in a scan */
typedef struct ScanTarget
{
	const TableSet *tables;
	Collector *collector; /* NULL if the metric has left the scan */
	Map *only;			  /* if given, the labels to collect */
} ScanTarget;

/* A scan for several metrics, whose scope is everything and whose leaves are the same */
typedef struct ScanTargets
{
	ScanTarget **targets;
	int count;
	void (*poll)(void *state); /* if given, it is called every so many rows */
	void *state;
} ScanTargets;

/* Does the scope hold all of the metric's boards? */
static inline bool
scope_is_everything(const Scope *scope)
{
	return scope->fields == 0 && !OidIsValid(scope->partition);
}

/* Does it hold exactly one? */
static inline bool
scope_is_one_board(const Scope *scope)
{
	return scope->fields == (1U << scope->type.nfields) - 1;
}

extern Scope scope_choose(const TableSet *set, const Label *label);
extern void scope_widen(Scope *scope, const TableSet *set);
extern bool scope_contains(const Scope *scope, Label label);
extern uint32 scope_hash(const Scope *scope);
extern void scope_scan(const Scope *scope, ScanTarget *target, Snapshot snapshot);
extern void scope_scan_several(const Scope *scope, const ScanTargets *all, Snapshot snapshot,
							   pg_atomic_uint64 *progress);

#endif
