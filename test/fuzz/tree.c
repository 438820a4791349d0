/*-------------------------------------------------------------------------
 *
 * tree.c
 *	  Reads its input as changes to a tree and its pinned copies, against the model.
 *
 * One byte chooses the spec, and each five after it an operation on the shared
 * board or on one of its copies.  An operation may be short of nodes.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "model.h"

#define MODELS 3
#define MOST_ENTRIES 7000

typedef struct Operation
{
	uint8 kind; /* and which model */
	uint8 amount;
	uint8 where;
	uint8 detail;
	uint8 nodes; /* if odd, half of it is how many the allocator grants */
} Operation;

extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

static void
add_many(Model *model, const Operation *op)
{
	for (int i = 0; i <= 8 * op->amount && model->count < MOST_ENTRIES; i++)
	{
		uint64 score = (uint64) ((int8) op->where + i * (op->detail % 4)) << op->detail / 4;
		BoardEntry entry =
			model_entry(model, int_key((int64) score), op->where + i * (op->nodes / 2));
		BoardResult result = board_add(model->board, &entry);

		if (result == BOARD_NO_MEMORY)
			return;
		if (result == BOARD_OK)
			model_expect_added(model, entry);
		else
		{
			nodes_unlimit();
			model_add(model, entry);
		}
	}
}

static void
remove_many(Model *model, const Operation *op)
{
	for (int i = 0; i <= 8 * op->amount && model->count > 0; i++)
	{
		int place = (op->where * model->count / 256 + i * op->detail) % model->count;
		BoardResult result = board_remove(model->board, &model->entries[place]);

		if (result == BOARD_NO_MEMORY)
			return;
		EXPECT(result == BOARD_OK);
		model_expect_removed(model, place);
	}
}

static void
finish(Model *model)
{
	model_check(model);
	model_free(model);
}

static void
apply(Model **models, const Operation *op)
{
	Model *model = models[op->kind / 8 % MODELS];
	int kind = op->kind % 8;

	if (kind < 5)
	{
		if (op->nodes % 2)
			nodes_limit(op->nodes / 2, NULL);
		if (kind < 3)
			add_many(model, op);
		else
			remove_many(model, op);
		nodes_unlimit();
	}
	else if (kind == 5)
	{
		Model *copy = model_copy(model);
		Model **replaced = &models[1 + op->where % (MODELS - 1)];

		finish(*replaced);
		*replaced = copy;
	}
	else if (kind == 6)
		model_fit(model);
	else if (!model->spec.exact)
		model_refill(model, model->spec.top_size + op->amount, op->detail % 2);
}

static BoardSpec
spec_for(uint8 bits)
{
	BoardSpec spec = {.top_size = bits & 4 ? BOARD_MAX_ARRAY_TOP_SIZE + 1 : 5,
					  .low_max = 3,
					  .byte_ids = bits & 1,
					  .tie_break = bits & 2,
					  .exact = !(bits & 4)};

	if (spec.exact)
	{
		spec.dense = !(bits & 8);
		spec.rank_tie = spec.tie_break && (bits & 16);
		spec.rank_bytes = spec.byte_ids ? bits / 32 * (bits / 32) : 0;
	}
	return spec;
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	Model *models[MODELS];
	BoardSpec spec;

	if (size == 0)
		return 0;
	nodes_install();
	spec = spec_for(data[0]);
	models[0] = model_new(&spec);
	models[0]->long_ids = models[0]->spec.byte_ids;
	for (int i = 1; i < MODELS; i++)
		models[i] = model_copy(models[0]);

	for (Size at = 1; at + sizeof(Operation) <= size; at += sizeof(Operation))
		apply(models, (const Operation *) &data[at]);
	for (int i = 0; i < MODELS; i++)
		finish(models[i]);
	EXPECT(nodes_live() == 0);
	return 0;
}
