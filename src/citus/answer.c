/*-------------------------------------------------------------------------
 *
 * answer.c
 *	  Answering a question about one board of a shard.
 *
 * A shard's part is an ordinary metric here, so each answer is of one state: that of
 * the statement which asks.  Each reply's layout is next to the code that writes it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "citus/answer.h"
#include "citus/distribution.h"
#include "sources/codec.h"
#include "statement/pages.h"
#include "statement/statement.h"

/* May the user read all of a table?  Questions then show it nothing that a SELECT would not. */
bool
answer_is_allowed(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) == ACLCHECK_OK &&
		   compat_may_use_schema(get_rel_namespace(relid), GetUserId()) &&
		   check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

/* Return a hash of a board's first top_size entries, as far as they reach a key. */
uint64
answer_top_signature(const Board *board, int top_size, BoardKey cut)
{
	int64 count = Min(board_listed(board), top_size);
	uint64 signature = 0;

	for (int64 place = 0; place < count; place++)
	{
		BoardEntry entry = board_listed_entry(board, place);

		if (entry.key < cut)
			break;
		signature += board_entry_digest(&entry);
	}
	return signature;
}

/* Return a number that changes with a board's entries and with its fit.  Zero means empty. */
static uint64
image_token(const Ranking *ranking)
{
	const LocalBoard *local = ranking->entries > 0 ? ranking->boards[0] : NULL;

	return local != NULL ? hash_combine64(board_digest(local->board), local->version.block) | 1 : 0;
}

/*
 * Reply with the board's token and then, unless it is empty, its image; or with
 * nothing if unchanged.
 */
static void
reply_image(Errand *errand, const Ranking *ranking)
{
	const Definition *definition = &ranking->metric->resolved.metric->definition;
	uint64 token = image_token(ranking);
	uint64 compared = token;
	LabelledBoard board;
	const bytea *image;

	message_check(shape_has_image(ranking->shape));
	if (token != 0 && errand->question->kind == ASK_TOP_IMAGE)
		compared = answer_top_signature(ranking->boards[0]->board, ranking->shape->spec.top_size,
										errand->question->entry.key);
	if (compared == (uint64) errand->argument)
		return;
	pq_sendint64(&errand->reply, token);
	if (token == 0)
		return;
	board.label = label_to_image(&definition->label_type, ranking->label);
	board.board = local_board_for_image(ranking->boards[0]->board);
	image = codec_encode(codec_header(definition), list_make1(&board));
	message_put_bytes(&errand->reply, VARDATA(image), VARSIZE(image) - VARHDRSZ);
}

/* Reply with the number of entries, then for each key those with a better score, and its rank. */
static void
reply_bounds(Errand *errand, const Ranking *ranking)
{
	const Question *question = errand->question;

	message_check(ranking->shape->spec.exact);
	pq_sendint64(&errand->reply, ranking->entries);
	for (int i = 0; i < question->nkeys; i++)
	{
		pq_sendint64(&errand->reply, ranking_bounds(ranking, question->keys[i]).estimate);
		pq_sendint64(&errand->reply, ranking_rank(ranking, question->keys[i]));
	}
}

/* Raise an error unless an id is a value of the metric's id type. */
static void
check_id(const Shape *shape, BoardId id)
{
	if (shape->id_type == VALUE_INT)
		message_check(id.length == 0);
	else if (shape->id_type == VALUE_UUID)
		message_check(id.number == 0 && id.length == UUID_LEN);
	else
		message_check(id.number == 0 &&
					  (id.length == 0 || pg_verifymbstr(id.bytes, (int) id.length, true)));
}

/* Raise an error unless a row could make this entry, as far as a search relies on that. */
static void
check_entry(const Shape *shape, const BoardEntry *entry)
{
	uint32 least = shape->id_prefix + (shape->id_type == VALUE_INT ||
									   (shape->id_descending && value_is_text(shape->id_type)));

	if (shape->spec.byte_ids)
		message_check(entry->id.number == 0 && entry->id.length >= least);
	else
		message_check(entry->id.length == 0);
	message_check(entry->tie.value == 0 || (shape->spec.tie_break && !entry->tie.is_null));
	message_check(shape->spec.tie_break || !entry->tie.is_null);
	check_id(shape, entry_id(shape, entry));
}

/* Reply with the number of entries, and a window. */
static void
reply_window(Errand *errand, const Ranking *ranking, Window window)
{
	pq_sendint64(&errand->reply, ranking->entries);
	message_put_window(&errand->reply, &window);
}

/* Reply with the window beside an entry. */
static void
reply_beside(Errand *errand, Ranking *ranking, const BoardEntry *entry)
{
	Window window = {0};

	if (ranking->nboards > 0)
		window = pages_beside(ranking, entry, errand->question->before, errand->question->after);
	reply_window(errand, ranking, window);
}

/* Reply with an id's entry and then its rank, or the window beside it; or with nothing. */
static void
reply_by_id(Errand *errand, Ranking *ranking)
{
	BoardEntry entry;

	check_id(ranking->shape, errand->question->entry.id);
	if (!pages_find_entry(ranking, errand->question->entry.id, &entry))
		return;
	message_put_entry(&errand->reply, &entry);
	if (errand->question->kind == ASK_FIND)
		pq_sendint64(&errand->reply, ranking_rank_of(ranking, &entry));
	else
		reply_beside(errand, ranking, &entry);
}

/* Reply with a page.  Past the end that is the last entry, which can serve as a pivot. */
static void
reply_page(Errand *errand, Ranking *ranking)
{
	int64 before = Max(Min(errand->argument, ranking->entries - 1), 0);

	reply_window(errand, ranking, pages_at(ranking, before, errand->question->after, true));
}

/* Return the statement's state of a question's board, or NULL if the part was redefined. */
static Ranking *
open_board(StatementMetric *metric, const Question *question)
{
	const LabelType *type = &metric->resolved.label_type;
	ReadPurpose purpose = question->kind == ASK_FIND ? READ_BY_ID : READ_RANKS;
	LabelBuffer buffer;
	Label label;

	if (question->kind >= ASK_AROUND)
		purpose = READ_PLACES;
	message_check((question->board != NULL) == (type->kind != VALUE_NONE));
	if (label_from_argument(type, TEXTOID, PointerGetDatum(question->board), &buffer, &label) !=
		LABEL_READ)
		return statement_ranking(metric, NULL, purpose);
	return statement_ranking(metric, &label, purpose);
}

/*
 * Answer a question about one board, from a part.  The errand stays unanswered if that
 * is not here, or has another shape than the asker's.  This checks no rights.
 */
void
answer_read(const char *part, uint32 shape_hash, Errand *errand)
{
	const Question *question = errand->question;
	StatementMetric *metric = statement_part(part);
	Ranking *ranking;

	if (metric == NULL ||
		distribution_shape_hash(&metric->resolved.metric->definition) != shape_hash ||
		(ranking = open_board(metric, question)) == NULL)
		return;
	initStringInfo(&errand->reply);
	errand->answered = true;
	if (question->kind == ASK_IMAGE || question->kind == ASK_TOP_IMAGE)
		reply_image(errand, ranking);
	else if (question->kind == ASK_BOUNDS)
		reply_bounds(errand, ranking);
	else if (question->kind == ASK_PAGE)
		reply_page(errand, ranking);
	else if (question->kind != ASK_BESIDE)
		reply_by_id(errand, ranking);
	else
	{
		check_entry(ranking->shape, &question->entry);
		reply_beside(errand, ranking, &question->entry);
	}
}
