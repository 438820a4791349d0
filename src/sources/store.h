/*-------------------------------------------------------------------------
 *
 * store.h
 *	  The tables approx_rank_images and approx_rank_attachments.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_STORE_H
#define APPROX_RANK_STORE_H

#include "datatype/timestamp.h"
#include "executor/tuptable.h"
#include "nodes/pg_list.h"

#include "image/image.h"
#include "util/sql.h"

typedef enum StoreTable
{
	STORE_IMAGES,
	STORE_ATTACHMENTS
} StoreTable;

/* The columns of approx_rank_images */
enum
{
	IMAGES_METRIC = 1,
	IMAGES_PART,
	IMAGES_SOURCE,
	IMAGES_CREATED_AT,
	IMAGES_RECEIVED,
	IMAGES_DEFINITION,
	IMAGES_AS_OF,
	IMAGES_BOARDS,
	IMAGES_ENTRIES,
	IMAGES_IMAGE
};

/*
 * A row of approx_rank_images: one board of one source.  Each source also has a
 * head row, with an empty part, the metric's totals and an image of no boards.
 */
typedef struct ImageRow
{
	const char *metric;
	Label part;
	const char *source;
	TimestampTz created_at;
	bool received;	/* not published by this server or its primary */
	Oid definition; /* the metric's row trigger on the source; zero if imported */
	TimestampTz as_of;
	int32 boards;
	int64 entries;
	Datum image;	/* may be toasted */
	uint64 version; /* set by store_visit(); differs between row versions */
} ImageRow;

typedef struct Attachment
{
	const char *metric;
	const char *source;
	Oid relid; /* the metric's table at the time, if it had one */
} Attachment;

typedef void (*ImageVisitor)(const ImageRow *row, void *state);

#define HEAD_PART ((Label){"", 0})

/* A counter for each table, which rises when the table changes, on a standby too */
extern uint64 store_epochs[STORE_ATTACHMENTS + 1];

extern void store_relation_changed(Oid relid);
extern Oid store_table(StoreTable table);
extern Label store_part(Label label);
extern ImageRow store_read_row(TupleTableSlot *tuple);

/* These read the latest rows, and check no rights.  NULL matches any metric or part. */
extern void store_visit(const char *metric, const Label *part, ImageVisitor visit, void *state);
extern List *store_attachments(const char *metric);
extern bool store_has_own_rows(void);

/* Writes go between store_begin_write() and sql_end(). */
extern SqlSession store_begin_write(void);
extern void store_insert(const ImageRow *row);
extern void store_update(const ImageRow *row);
extern void store_delete(const ImageRow *row);
extern void store_delete_received(const char *metric, const char *source);
extern uint64 store_delete_own(const char *metric, int parts);
extern void store_disown(const char *metric, const char *source);
extern void store_attach(const Attachment *attachment);
extern bool store_detach(const char *metric, const char *source);

#endif
