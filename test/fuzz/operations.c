/*-------------------------------------------------------------------------
 *
 * operations.c
 *	  Reads its input as changes to a board, and checks them against the model.
 *
 * Three bytes choose the spec, and each five after them an operation.  One
 * operation may add or remove hundreds of entries, so that a short input can
 * fill the list and the buckets.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "model.h"

#define SPEC_BYTES 3
#define MOST_ENTRIES 3000

typedef struct Operation
{
	uint8 kind;
	uint8 amount;
	uint8 where;
	uint8 scale;
	uint8 detail;
} Operation;

extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

/* Small numbers of either sign, shifted to anywhere in the type. */
static BoardKey
key_of(const BoardSpec *spec, int64 number, uint8 scale)
{
	if (!spec->float_keys)
		return board_key_from_int((int64) (((uint64) number << scale % 64) - scale / 128),
								  spec->ascending);
	if (scale == 0x80)
		return board_key_from_float(number % 2 ? NAN : 0, spec->ascending);
	return board_key_from_float(ldexp((double) number, 9 * (int8) scale), spec->ascending);
}

static void
add_many(Model *model, const Operation *op, int count, int step)
{
	for (int i = 0; i < count && model->count < MOST_ENTRIES; i++)
	{
		BoardKey key = key_of(&model->spec, (int8) op->where + i * step, op->scale);

		model_add(model, model_entry(model, key, op->detail + i * (op->kind / 8)));
	}
}

static void
remove_many(Model *model, const Operation *op)
{
	for (int i = 0; i <= op->amount && model->count > 0; i++)
		model_remove(model, (op->where * model->count / 256 + i * op->detail) % model->count);
}

/* Gives an entry the score of another. */
static void
move_one(Model *model, const Operation *op)
{
	BoardKey key;
	BoardEntry entry;

	if (model->count == 0)
		return;
	key = model->entries[(op->amount + op->scale / 32 * 256) % model->count].key;
	entry = model_remove(model, (op->where + op->detail / 32 * 256) % model->count);
	entry.key = key;
	model_add(model, entry);
}

static void
apply(Model *model, const Operation *op)
{
	switch (op->kind % 8)
	{
		case 0:
			add_many(model, op, op->amount + 1, 0);
			break;
		case 1:
		case 2:
			add_many(model, op, 2 * op->amount + 1, (int8) op->detail);
			break;
		case 3:
		case 4:
			remove_many(model, op);
			break;
		case 5:
			move_one(model, op);
			break;
		case 6:
			model_refill(model, op->amount + op->where, op->detail % 2);
			break;
		default:
			if (op->amount % 2)
				model_fit(model);
			else
				model_check(model);
	}
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	BoardSpec spec;
	Model *model;

	if (size < SPEC_BYTES)
		return 0;
	spec =
		(BoardSpec){1 + data[1], data[2] - 1, data[0] & 1, data[0] & 2, data[0] & 4, data[0] & 8};
	if (spec.float_keys)
		spec.low_max = BOARD_NO_LOW;

	nodes_install();
	model = model_new(&spec);
	for (Size at = SPEC_BYTES; at + sizeof(Operation) <= size; at += sizeof(Operation))
		apply(model, (const Operation *) &data[at]);
	model_check(model);
	model_free(model);
	return 0;
}
