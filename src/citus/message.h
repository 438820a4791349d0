/*-------------------------------------------------------------------------
 *
 * message.h
 *	  Requests to shards and their replies, as bytes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_MESSAGE_H
#define APPROX_RANK_CITUS_MESSAGE_H

#include "libpq/pqformat.h"

#include "table/places.h"

/* No question asks for more entries of one shard. */
#define MAX_WANTED (8 * 1024 * 1024)

/* What a shard is asked.  The numbers go between nodes: add to them, never change them. */
typedef enum QuestionKind
{
	ASK_IMAGE = 1,	   /* the board, unless its token is the errand's argument */
	ASK_TOP_IMAGE = 2, /* the same, unless the signature of its top down to entry.key is */
	ASK_BOUNDS = 3,	   /* how many entries beat each of "keys" */
	ASK_FIND = 4,	   /* the entry that has entry.id, and its rank */
	ASK_AROUND = 5,	   /* that entry, and ASK_BESIDE for it */
	ASK_BESIDE = 6,	   /* how many entries precede "entry", and so many before it and from it on */
	ASK_PAGE = 7,	   /* "after" entries that follow as many as the errand's argument */

	/* These concern no one board. */
	ASK_STATE = 8,
	ASK_BOARDS = 9,
	ASK_VERIFY = 10,
	ASK_REBUILD = 11,
	ASK_WAIT = 12,
	ASK_SERVING = 13
} QuestionKind;

typedef struct Question
{
	QuestionKind kind;
	const text *board; /* as text, since an enum's oids differ between nodes; NULL if none */
	BoardEntry entry;
	int32 before;
	int32 after;
	int32 nkeys;
	const SearchKey *keys;
} Question;

/* One question for one shard */
typedef struct Errand
{
	const Question *question;
	int64 shard;
	int64 argument;
	int64 carrier; /* the shard whose task answers it */
	int32 number;  /* its place in the request */
	bool answered;
	StringInfoData reply;
} Errand;

/* A request, as one task has read it */
typedef struct Request
{
	const char *metric;
	uint32 shape_hash;
	List *errands; /* only that task's */
} Request;

extern bytea *message_write_request(const char *metric, uint32 shape_hash, Errand *errands,
									int count);
extern Request message_read_request(const bytea *bytes, int64 carrier);
extern void message_add_reply(StringInfo replies, const Errand *errand);
extern void message_read_replies(const bytea *bytes, Errand *errands, int count);

extern void message_check(bool valid);
extern void message_put_bytes(StringInfo out, const char *bytes, Size length);
extern Label message_get_bytes(StringInfo in);
extern void message_put_string(StringInfo out, const char *string);
extern const char *message_get_string(StringInfo in);
extern void message_put_entry(StringInfo out, const BoardEntry *entry);
extern BoardEntry message_get_entry(StringInfo in);
extern void message_put_window(StringInfo out, const Window *window);
extern Window message_get_window(StringInfo in);

#endif
