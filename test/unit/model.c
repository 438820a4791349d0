/*-------------------------------------------------------------------------
 *
 * model.c
 *	  A board beside a sorted array of the same entries.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "model.h"

#define ID_POOL 4096
#define ID_LONGEST 70
#define ID_VERY_LONG 3000

const BoardSpec default_spec = {.top_size = 1000, .low_max = 300};

Board *
new_board(const BoardSpec *spec)
{
	Board *board = allocate(board_empty_size(spec));

	board_init(board, spec);
	return board;
}

void
free_board(Board *board)
{
	board_release(board);
	free(board);
}

/* True if the board had to move. */
bool
add_entry(Board **board, const BoardEntry *entry)
{
	BoardResult result = board_add(*board, entry);
	Board *grown;

	if (result == BOARD_OK)
		return false;
	EXPECT(result == BOARD_NEEDS_ROOM);
	grown = allocate(board_grown_size(*board, entry));
	board_grow(grown, *board, entry);
	EXPECT(board_size(grown) == board_grown_size(*board, entry));
	EXPECT(board_add(grown, entry) == BOARD_OK);
	free(*board);
	*board = grown;
	return true;
}

static BoardFit *
fit_scratch(void)
{
	static BoardFit *scratch;

	if (scratch == NULL)
		scratch = allocate(board_fit_scratch_size());
	return scratch;
}

Board *
condense(const Board *board)
{
	Board *condensed = allocate(board_condensed_size(board));

	board_condense(condensed, board, fit_scratch());
	EXPECT(!board_has_tree(condensed) && board_size(condensed) == board_condensed_size(board));
	return condensed;
}

/* The keys go in by uneven portions, so that runs of ties span calls. */
static Board *
fit(const BoardSpec *spec, const BoardEntry *list, const BoardKey *keys, Size count, uint64 digest,
	bool local)
{
	BoardFit *scratch = fit_scratch();
	Size listed = Min(count, (Size) board_list_capacity(spec));
	Size id_bytes = 0;
	Board *board;

	for (Size i = 0; i < listed; i++)
		id_bytes += list[i].id.length;
	board = allocate(board_fit_size(spec, count, id_bytes));
	board_fit_begin(scratch, board, spec, count, id_bytes, digest, local);
	for (Size i = 0; i < listed; i++)
		board_fit_list(scratch, &list[i]);
	for (Size done = 0, portion = 1; done < count; done += portion, portion += portion / 4 + 1)
		board_fit_keys(scratch, keys + done, Min(portion, count - done));
	EXPECT(board_fit_end(scratch));
	EXPECT(board_size(board) == board_fit_size(spec, count, id_bytes));
	return board;
}

static BoardKey *
keys_of(const BoardEntry *entries, int count)
{
	BoardKey *keys = allocate(count * sizeof(BoardKey));

	for (int i = 0; i < count; i++)
		keys[i] = entries[i].key;
	return keys;
}

static Board *
fit_sorted(const BoardSpec *spec, const BoardEntry *entries, int count, bool local)
{
	BoardKey *keys = keys_of(entries, count);
	uint64 digest = 0;
	Board *board;

	for (int i = 0; i < count; i++)
		digest += board_entry_digest(&entries[i]);
	board = fit(spec, entries, keys, count, digest, local);
	free(keys);
	return board;
}

Board *
fit_entries(const BoardSpec *spec, const BoardEntry *entries, int count)
{
	return fit_sorted(spec, entries, count, false);
}

/* From sorted keys; every id is zero, and the digest is not kept. */
Board *
fit_keys(const BoardSpec *spec, const BoardKey *keys, Size count)
{
	Size listed = Min(count, (Size) board_list_capacity(spec));
	BoardEntry *list = allocate(listed * sizeof(BoardEntry));
	Board *board;

	for (Size i = 0; i < listed; i++)
		list[i] = (BoardEntry){.key = keys[i]};
	board = fit(spec, list, keys, count, 0, false);
	free(list);
	return board;
}

const char *
audit_keys(const Board *board, const BoardKey *keys, Size count)
{
	BoardAudit *audit = allocate(board_audit_size(board));
	double sum;
	double worst;
	const char *problem;

	board_audit_begin(audit, board);
	board_audit_keys(audit, keys, count / 2);
	board_audit_keys(audit, keys + count / 2, count - count / 2);
	problem = board_audit_end(audit, &sum, &worst);
	free(audit);
	return problem;
}

Model *
model_new(const BoardSpec *spec)
{
	Model *model = allocate(sizeof(Model));

	*model = (Model){.spec = *spec, .board = new_board(spec), .entries = allocate(0)};
	return model;
}

/* A model with a pinned copy of the board, as a reader takes it. */
Model *
model_copy(const Model *model)
{
	Model *copy = duplicate(model, sizeof(Model));

	copy->board = duplicate(model->board, board_size(model->board));
	board_retain(copy->board);
	copy->copy = NULL;
	copy->local = true;
	copy->entries = duplicate(model->entries, 2 * model->room * sizeof(BoardEntry));
	return copy;
}

void
model_free(Model *model)
{
	free_board(model->board);
	free(model->copy);
	free(model->entries);
	free(model);
}

/* Few ties, so that ids often decide: NULL, both ends of the range, and small numbers. */
static BoardTie
tie_for(int64 id)
{
	uint64 choice = (uint64) id * 7 % 23;

	if (choice < 3)
		return (BoardTie){choice == 2 ? PG_UINT64_MAX : 0, choice == 0};
	return (BoardTie){int_key(choice < 20 ? (int64) choice * 40 - 300 : id), false};
}

/* Byte ids are slices of one string, with long stretches of one letter. */
BoardEntry
model_entry(const Model *model, BoardKey key, int64 id)
{
	static char pool[ID_POOL + ID_VERY_LONG];
	BoardEntry entry = {.key = key};

	if (pool[0] == 0)
		for (uint32 i = 0; i < sizeof(pool); i++)
			pool[i] = (char) (i % 256 < 128 ? 'a' : 1 + i * i % 255);
	if (model->spec.byte_ids)
		entry.id =
			(BoardId){.bytes = pool + (uint64) id % ID_POOL, .length = (uint64) id % ID_LONGEST};
	else
		entry.id.number = id;
	if (model->long_ids && id % 101 == 0)
		entry.id.length = (uint64) id % ID_VERY_LONG;
	if (model->spec.tie_break)
		entry.tie = tie_for(id);
	return entry;
}

static void
forget_copy(Model *model)
{
	free(model->copy);
	model->copy = NULL;
}

static void
replace_board(Model *model, Board *board)
{
	free_board(model->board);
	model->board = board;
	forget_copy(model);
}

/* Goes through a buffer, as AddressSanitizer's memmove() takes a byte at a time. */
static void
move_entries(Model *model, int to, int from, int count)
{
	BoardEntry *buffer = &model->entries[model->room];

	memcpy(buffer, &model->entries[from], count * sizeof(BoardEntry));
	memcpy(&model->entries[to], buffer, count * sizeof(BoardEntry));
}

/* Adds an entry to the sorted array alone. */
void
model_expect_added(Model *model, BoardEntry entry)
{
	int place = 0;

	for (int end = model->count; place < end;)
	{
		int middle = (place + end) / 2;

		if (board_entry_compare(&model->entries[middle], &entry) <= 0)
			place = middle + 1;
		else
			end = middle;
	}
	if (model->count == model->room)
	{
		model->room = 2 * model->room + 16;
		model->entries = realloc(model->entries, 2 * model->room * sizeof(BoardEntry));
		EXPECT(model->entries != NULL);
	}
	move_entries(model, place + 1, place, model->count++ - place);
	model->entries[place] = entry;
}

void
model_add(Model *model, BoardEntry entry)
{
	model_expect_added(model, entry);
	if (add_entry(&model->board, &entry))
		forget_copy(model);
}

/* Removes an entry from the sorted array alone. */
BoardEntry
model_expect_removed(Model *model, int place)
{
	BoardEntry entry = model->entries[place];

	move_entries(model, place, place + 1, --model->count - place);
	return entry;
}

BoardEntry
model_remove(Model *model, int place)
{
	BoardEntry entry = model_expect_removed(model, place);

	EXPECT(board_remove(model->board, &entry) == BOARD_OK);
	return entry;
}

void
model_fit(Model *model)
{
	replace_board(model, fit_sorted(&model->spec, model->entries, model->count, model->local));
}

/* Refills from the first "places" entries and all that tie with them. */
void
model_refill(Model *model, int places, bool fitted)
{
	int before = board_listed(model->board);
	Board *part;
	Board *refilled;

	places = Min(places, model->count);
	while (places > 0 && places < model->count &&
		   model->entries[places].key == model->entries[places - 1].key)
		places++;
	part = fitted ? fit_entries(&model->spec, model->entries, places) : new_board(&model->spec);
	for (int place = places - 1; !fitted && place >= 0; place--)
		add_entry(&part, &model->entries[place]);

	refilled = allocate(board_refill_size(model->board, part));
	EXPECT(board_refill(refilled, model->board, part));
	EXPECT(board_listed(refilled) == Max(before, Min(places, board_list_capacity(&model->spec))));
	replace_board(model, refilled);
	free_board(part);
}

BoardKey *
model_keys(const Model *model)
{
	return keys_of(model->entries, model->count);
}
