/*-------------------------------------------------------------------------
 *
 * setting.c
 *	  The setting approx_rank.accelerate.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "planner/accelerate.h"

int setting_accelerate = ACCELERATE_OFF;

static const struct config_enum_entry modes[] = {
	{"off", ACCELERATE_OFF, false},		{"on", ACCELERATE_ON, false},
	{"check", ACCELERATE_CHECK, false}, {"false", ACCELERATE_OFF, true},
	{"true", ACCELERATE_ON, true},		{"no", ACCELERATE_OFF, true},
	{"yes", ACCELERATE_ON, true},		{"0", ACCELERATE_OFF, true},
	{"1", ACCELERATE_ON, true},			{NULL, 0, false}};

/* Have prepared statements planned again, so that they follow the setting. */
static void
assign_mode(int mode, void *extra)
{
	if (mode != setting_accelerate)
		ResetPlanCache();
}

/* Define the setting.  This must come before the prefix "approx_rank" is reserved. */
void
accelerate_define_setting(void)
{
	DefineCustomEnumVariable(
		"approx_rank.accelerate", "Serves ordinary counts, pages and window ranks from metrics.",
		"With check, each answer is also compared with the table, and notices say why a query was not served.",
		&setting_accelerate, ACCELERATE_OFF, modes, PGC_USERSET, GUC_EXPLAIN, NULL, assign_mode,
		NULL);
}
