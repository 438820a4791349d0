/*-------------------------------------------------------------------------
 *
 * source.h
 *	  The servers whose images of a metric are here.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SOURCE_H
#define APPROX_RANK_SOURCE_H

#include "shared/settings.h"
#include "sources/store.h"

typedef struct Source
{
	char name[MAX_NAME_BYTES + 1];
	uint64 identity; /* a hash of the metric's name and the source's */
	bool own;		 /* this server, or its primary */
	bool attached;
	Oid attached_to; /* the metric's table when it was attached */

	/* From its head row */
	bool present;		/* if not, the rest is zero */
	const char *damage; /* why the header cannot be decoded, or NULL */
	ImageHeader header;
	Oid definition;
	TimestampTz as_of;
	int32 boards;
	int64 entries;
} Source;

extern const char *source_own_name(void);
extern bool source_owns_row(const Source *source, const ImageRow *row);
extern void source_keep_inherited(const char *metric);

/* Lists of Source.  The second is cached, and lasts only until the next call. */
extern List *source_list(const char *metric);
extern List *source_list_counted(const char *metric, bool standby);

#endif
