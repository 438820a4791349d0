/*-------------------------------------------------------------------------
 *
 * labels.c
 *	  Listing the labels of the boards in memory, a few at a time.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"

#include "builder/labels.h"
#include "shared/settle.h"

/*
 * Return copies of the next few labels whose nodes pass a filter, which runs
 * under the shared lock.  Start with *cursor at zero, and go on until it is
 * DIRECTORY_END.  The caller holds no lock.
 */
List *
labels_in_memory(SharedMetric *shared, MetricKey key, uint64 *cursor, NodeFilter filter,
				 void *state)
{
	BoardNode *nodes[SLICE_NODES];
	List *labels = NIL;
	int count;

	CHECK_FOR_INTERRUPTS();
	if (!settle_and_lock(shared, key, LW_SHARED))
	{
		*cursor = DIRECTORY_END;
		return NIL;
	}
	count = directory_slice(&shared->directory, cursor, SLICE_CELLS, nodes, SLICE_NODES);
	for (int i = 0; i < count; i++)
		if (filter(nodes[i], state))
		{
			Label *label = palloc(sizeof(Label) + nodes[i]->label_length);

			*label = (Label){memcpy(label + 1, nodes[i]->label, nodes[i]->label_length),
							 nodes[i]->label_length};
			labels = lappend(labels, label);
		}
	shared_unlock(shared);
	return labels;
}
