/*-------------------------------------------------------------------------
 *
 * record.h
 *	  What we write to the WAL.
 *
 * A record is the main data of an XLOG_NOOP record, which recovery and logical
 * decoding pass over.  src/README.md has the layout, under "Stored formats".
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RECORD_H
#define APPROX_RANK_RECORD_H

#include "access/xlogdefs.h"

#include "shared/unqueued.h"

/* The positive numbers are stored. */
typedef enum RecordKind
{
	RECORD_FOREIGN = -1, /* it is somebody else's */
	RECORD_UNKNOWN = 0,	 /* it is damaged, or of a later version */
	RECORD_BATCH = 1,	 /* the transaction's changes to a metric */
	RECORD_UNQUEUED = 2, /* the transaction has changed a metric in ways that are not logged */
	RECORD_STALE = 3,	 /* a metric's boards may be wrong, whatever the transaction's outcome */
	RECORD_MARKER = 4,	 /* the primary logs */
	RECORD_OFF = 5,		 /* it no longer does */
	RECORD_REBUILD = 6	 /* somebody has asked for a metric to be rebuilt */
} RecordKind;

typedef struct Record
{
	RecordKind kind;
	MetricKey key; /* unless it is a marker, or says that logging is off */

	/* A batch's Change records */
	const char *changes;
	Size length;

	/* Each transaction that commits after a marker is listed, or logs all after "since". */
	XLogRecPtr since;
	UnqueuedXact *running; /* only the low half of each xid is stored */
	int nrunning;
} Record;

extern Size record_most_bytes(const Record *record);
extern Size record_encode(const Record *record, char *bytes);
extern Record record_decode(const char *bytes, Size length);

#endif
