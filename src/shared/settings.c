/*-------------------------------------------------------------------------
 *
 * settings.c
 *	  The approx_rank.* settings.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "shared/settings.h"

#define DEFAULT_MAX_MEMORY (256 * 1024)
#define DEFAULT_TOLERANCE 0.02
#define DEFAULT_PUBLISH_RATE 1024

int setting_max_memory = DEFAULT_MAX_MEMORY;
double setting_tolerance = DEFAULT_TOLERANCE;
int setting_log_changes = LOG_CHANGES_AUTO;
int setting_publish = PUBLISH_AUTO;
int setting_publish_rate = DEFAULT_PUBLISH_RATE;
char *setting_source_name;
bool setting_save = true;
bool setting_stale_reads;

static const struct config_enum_entry publish_modes[] = {
	{"auto", PUBLISH_AUTO, false}, {"on", PUBLISH_ON, false},	 {"off", PUBLISH_OFF, false},
	{"true", PUBLISH_ON, true},	   {"false", PUBLISH_OFF, true}, {NULL, 0, false}};

static const struct config_enum_entry log_changes_modes[] = {
	{"auto", LOG_CHANGES_AUTO, false}, {"on", LOG_CHANGES_ON, false},
	{"off", LOG_CHANGES_OFF, false},   {"true", LOG_CHANGES_ON, true},
	{"false", LOG_CHANGES_OFF, true},  {NULL, 0, false}};

static bool
check_source_name(char **name, void **extra, GucSource source)
{
	if (strlen(*name) <= MAX_NAME_BYTES)
		return true;
	GUC_check_errdetail("A source name has at most %d bytes.", MAX_NAME_BYTES);
	return false;
}

void
settings_define(void)
{
	DefineCustomIntVariable("approx_rank.max_memory",
							"Sets the most shared memory that all boards and queues may take.",
							"It is allocated as needed.", &setting_max_memory, DEFAULT_MAX_MEMORY,
							64, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomRealVariable("approx_rank.tolerance",
							 "Sets how far apart a rank's bounds may be, as a share of the rank.",
							 "A board is refitted when they grow wider.", &setting_tolerance,
							 DEFAULT_TOLERANCE, 0.0001, 1.0, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"approx_rank.log_changes",
		"Writes each commit's changes to the WAL, so that standbys keep boards of their own.",
		"With auto, from the first physical replication connection or slot on.",
		&setting_log_changes, LOG_CHANGES_AUTO, log_changes_modes, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"approx_rank.publish", "Writes boards to approx_rank_images, for standbys and shards.",
		"With auto, only while the server has a replication connection or slot that needs them.",
		&setting_publish, PUBLISH_AUTO, publish_modes, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"approx_rank.publish_rate", "Sets the most WAL that publishing writes in a second.",
		"Beyond it, boards are published less often.", &setting_publish_rate, DEFAULT_PUBLISH_RATE,
		1, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomStringVariable("approx_rank.source_name",
							   "Sets this server's name in approx_rank_images.",
							   "If empty, the name is the system identifier.", &setting_source_name,
							   "", PGC_SUSET, 0, check_source_name, NULL, NULL);
	DefineCustomBoolVariable("approx_rank.save", "Keeps boards across a clean restart.", NULL,
							 &setting_save, true, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable("approx_rank.stale_reads",
							 "Serves a board's last state while it is rebuilt after a bulk change.",
							 "Otherwise reads wait for the rebuild.", &setting_stale_reads, false,
							 PGC_USERSET, 0, NULL, NULL, NULL);
	EmitWarningsOnPlaceholders("approx_rank");
}
