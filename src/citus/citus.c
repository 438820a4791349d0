/*-------------------------------------------------------------------------
 *
 * citus.c
 *	  Setting up for Citus, where that is loaded.
 *
 * A server without Citus gets none of this folder's hooks or shared memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/guc.h"

#include "citus/carrier.h"
#include "citus/citus.h"
#include "citus/distribution.h"
#include "citus/leftovers.h"
#include "citus/sets.h"
#include "citus/triggers.h"
#include "citus/writes.h"
#include "metric/parts.h"
#include "read/cache.h"

/* A backend keeps a board for each shard, where otherwise it keeps one. */
#define CACHE_FACTOR 8

/* Call at server start, after all other hooks are in.  Citus insists on being loaded first. */
void
citus_install(void)
{
	if (GetConfigOption("citus.enable_unsafe_triggers", true, false) == NULL)
		return;
	parts_enabled = true;
	cache_limit *= CACHE_FACTOR;
	metric_locate_hook = distribution_locate;
	carrier_install_hook();
	leftovers_install_hook();
	triggers_install_hook();
	writes_install_hooks();
}

/* Return how much of the main shared segment this folder needs. */
Size
citus_shmem_size(void)
{
	return parts_enabled ? sets_shmem_size() : 0;
}

/* Set up that memory, or find it. */
void
citus_shmem_init(void)
{
	if (parts_enabled)
		sets_shmem_init();
}

/* Call at each transaction's end. */
void
citus_end_transaction(void)
{
	writes_forget();
}
