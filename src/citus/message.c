/*-------------------------------------------------------------------------
 *
 * message.c
 *	  Requests to shards and their replies, as bytes.
 *
 * A request has a version, the metric's name, a hash of its shape, the questions, and
 * the errands.  Every task gets the same request, and answers the errands of which its
 * shard is the carrier.  Any user can write a request, so reading one trusts nothing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "citus/message.h"
#include "shared/settings.h"

#define MESSAGE_VERSION 1

/* The least that a question, a key and an entry take, which bounds a count before we allocate */
#define MIN_ITEM_BYTES 8

/* Raise the error for a message that no node would have sent. */
void
message_check(bool valid)
{
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("malformed message between the nodes of approx_rank"),
				errhint("Run the same version of approx_rank on every node, and leave "
						"approx_rank_ask_shard() to it."));
}

/* Return a reader of a bytea's contents. */
static StringInfoData
open_bytes(const bytea *bytes)
{
	return (StringInfoData){.data = unconstify(char *, (const char *) VARDATA_ANY(bytes)),
							.len = (int) VARSIZE_ANY_EXHDR(bytes)};
}

/* Read how many items follow. */
static int32
get_count(StringInfo in)
{
	int32 count = (int32) pq_getmsgint(in, 4);

	message_check(count >= 0 && count <= (in->len - in->cursor) / MIN_ITEM_BYTES);
	return count;
}

/* Write a byte string with its length. */
void
message_put_bytes(StringInfo out, const char *bytes, Size length)
{
	pq_sendint32(out, (uint32) length);
	if (length > 0)
		pq_sendbytes(out, bytes, (int) length);
}

/* Read one.  It points into the message. */
Label
message_get_bytes(StringInfo in)
{
	uint32 length = pq_getmsgint(in, 4);
	const char *bytes = pq_getmsgbytes(in, (int) length);

	return (Label){.bytes = length > 0 ? bytes : NULL, .length = length};
}

/* Write a string, or NULL, in the database's encoding. */
void
message_put_string(StringInfo out, const char *string)
{
	pq_sendbyte(out, string != NULL);
	if (string != NULL)
		message_put_bytes(out, string, strlen(string));
}

/* Read one. */
const char *
message_get_string(StringInfo in)
{
	Label bytes;

	if (pq_getmsgbyte(in) == 0)
		return NULL;
	bytes = message_get_bytes(in);
	if (bytes.length == 0)
		return "";
	message_check(pg_verifymbstr(bytes.bytes, (int) bytes.length, true));
	return pnstrdup(bytes.bytes, bytes.length);
}

/* Write an entry. */
void
message_put_entry(StringInfo out, const BoardEntry *entry)
{
	pq_sendint64(out, entry->key);
	pq_sendint64(out, entry->tie.value);
	pq_sendbyte(out, entry->tie.is_null);
	pq_sendint64(out, entry->id.number);
	message_put_bytes(out, entry->id.bytes, entry->id.length);
}

/* Read one.  Its id points into the message. */
BoardEntry
message_get_entry(StringInfo in)
{
	BoardEntry entry;
	Label id;

	entry.key = pq_getmsgint64(in);
	entry.tie.value = pq_getmsgint64(in);
	entry.tie.is_null = pq_getmsgbyte(in) != 0;
	entry.id.number = pq_getmsgint64(in);
	id = message_get_bytes(in);
	entry.id.bytes = id.bytes;
	entry.id.length = id.length;
	return entry;
}

/* Write a window. */
void
message_put_window(StringInfo out, const Window *window)
{
	pq_sendint64(out, window->before);
	pq_sendint64(out, window->better);
	pq_sendint32(out, (uint32) window->count);
	for (int64 i = 0; i < window->count; i++)
		message_put_entry(out, &window->entries[i]);
}

/* Read one. */
Window
message_get_window(StringInfo in)
{
	Window window;

	window.before = pq_getmsgint64(in);
	window.better = pq_getmsgint64(in);
	window.count = get_count(in);
	window.entries = palloc(window.count * sizeof(BoardEntry));
	for (int64 i = 0; i < window.count; i++)
		window.entries[i] = message_get_entry(in);
	return window;
}

/* Write a question. */
static void
put_question(StringInfo out, const Question *question)
{
	pq_sendbyte(out, question->kind);
	message_put_string(out, question->board != NULL ? text_to_cstring(question->board) : NULL);
	message_put_entry(out, &question->entry);
	pq_sendint32(out, question->before);
	pq_sendint32(out, question->after);
	pq_sendint32(out, question->nkeys);
	for (int i = 0; i < question->nkeys; i++)
	{
		pq_sendint64(out, question->keys[i].key);
		pq_sendbyte(out, question->keys[i].below_all);
	}
}

/* Read one.  Its entry is yet to be checked against the metric's shape. */
static Question
get_question(StringInfo in)
{
	Question question = {.kind = pq_getmsgbyte(in)};
	const char *board = message_get_string(in);
	SearchKey *keys;

	question.board = board != NULL ? cstring_to_text(board) : NULL;
	question.entry = message_get_entry(in);
	question.before = (int32) pq_getmsgint(in, 4);
	question.after = (int32) pq_getmsgint(in, 4);
	question.nkeys = get_count(in);
	question.keys = keys = palloc(question.nkeys * sizeof(SearchKey));
	for (int i = 0; i < question.nkeys; i++)
	{
		keys[i].key = pq_getmsgint64(in);
		keys[i].below_all = pq_getmsgbyte(in) != 0;
	}
	message_check(question.kind >= ASK_IMAGE && question.kind <= ASK_SERVING &&
				  question.before >= 0 && question.before <= MAX_WANTED && question.after >= 0 &&
				  question.after <= MAX_WANTED);
	return question;
}

/* Return the request for some errands.  A question is written once for each run of its errands. */
bytea *
message_write_request(const char *metric, uint32 shape_hash, Errand *errands, int count)
{
	StringInfoData out;

	pq_begintypsend(&out);
	pq_sendbyte(&out, MESSAGE_VERSION);
	message_put_string(&out, metric);
	pq_sendint32(&out, shape_hash);
	for (int first = 0, end = 0; first < count; first = end)
	{
		while (end < count && errands[end].question == errands[first].question)
			end++;
		put_question(&out, errands[first].question);
		pq_sendint32(&out, end - first);
		for (int i = first; i < end; i++)
		{
			pq_sendint64(&out, errands[i].carrier);
			pq_sendint64(&out, errands[i].shard);
			pq_sendint64(&out, errands[i].argument);
		}
	}
	return pq_endtypsend(&out);
}

/* Read a request, and keep the errands of one carrier. */
Request
message_read_request(const bytea *bytes, int64 carrier)
{
	StringInfoData in = open_bytes(bytes);
	Request request = {0};
	int32 number = 0;

	message_check(in.len > 0 && pq_getmsgbyte(&in) == MESSAGE_VERSION);
	request.metric = message_get_string(&in);
	request.shape_hash = pq_getmsgint(&in, 4);
	message_check(request.metric != NULL && strlen(request.metric) <= MAX_NAME_BYTES);
	while (in.cursor < in.len)
	{
		Question *question = palloc(sizeof(Question));

		*question = get_question(&in);
		for (int left = get_count(&in); left > 0; left--)
		{
			Errand errand = {.question = question, .number = number++};

			errand.carrier = pq_getmsgint64(&in);
			errand.shard = pq_getmsgint64(&in);
			errand.argument = pq_getmsgint64(&in);
			if (errand.carrier == carrier)
				request.errands = lappend(request.errands,
										  memcpy(palloc(sizeof(Errand)), &errand, sizeof(Errand)));
		}
	}
	return request;
}

/* Append an errand's reply to a task's.  One that is left out was for a shard that is not here. */
void
message_add_reply(StringInfo replies, const Errand *errand)
{
	pq_sendint32(replies, errand->number);
	message_put_bytes(replies, errand->reply.data, errand->reply.len);
}

/* Hand a task's replies to their errands.  They point into the bytes. */
void
message_read_replies(const bytea *bytes, Errand *errands, int count)
{
	StringInfoData in = open_bytes(bytes);

	while (in.cursor < in.len)
	{
		uint32 number = pq_getmsgint(&in, 4);
		Label reply = message_get_bytes(&in);

		message_check(number < (uint32) count && !errands[number].answered);
		errands[number].answered = true;
		errands[number].reply =
			(StringInfoData){.data = unconstify(char *, reply.bytes), .len = (int) reply.length};
	}
}
