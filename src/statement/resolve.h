/*-------------------------------------------------------------------------
 *
 * resolve.h
 *	  What a metric's name stands for on this server.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RESOLVE_H
#define APPROX_RANK_RESOLVE_H

#include "read/all_boards.h"
#include "sources/source.h"

/* A table here, other servers' images, or both */
typedef struct Subject
{
	const char *name;
	Metric *metric; /* NULL for a clone */
	bool standby;	/* the table's boards come from the primary's images */
	Shape shape;
	ValueType label_type; /* of labels here: a clone knows an enum as text */
	Oid enum_type;
	uint64 moment; /* of the first board read; see read_board() */
	int nsources;
	Source *sources; /* those that count and have an image */
} Subject;

extern List *subject_names(void);
extern bool subject_find(const char *name, Subject *subject);
extern Problem subject_problem(const Subject *subject);
extern const char *subject_fault_in(const Subject *subject, const Source *source);
extern void subject_check(const Subject *subject);
extern List *subject_boards(const Subject *subject, Reader reader, TimestampTz *as_of);

#endif
