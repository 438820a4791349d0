/*-------------------------------------------------------------------------
 *
 * settings.h
 *	  The approx_rank.* settings, and the stated limits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SETTINGS_H
#define APPROX_RANK_SETTINGS_H

#include "image/image.h"

#define MAX_NAME_BYTES 255 /* of a metric or a source */
#define MAX_METRICS 10000  /* in all databases of a server */

typedef enum PublishMode
{
	PUBLISH_OFF,
	PUBLISH_ON,
	PUBLISH_AUTO
} PublishMode;

typedef enum LogChanges
{
	LOG_CHANGES_OFF,
	LOG_CHANGES_ON,
	LOG_CHANGES_AUTO
} LogChanges;

extern int setting_max_memory; /* kB */
extern double setting_tolerance;
extern int setting_log_changes;	 /* a LogChanges */
extern int setting_publish;		 /* a PublishMode */
extern int setting_publish_rate; /* kB a second */
extern char *setting_source_name;
extern bool setting_save;
extern bool setting_stale_reads;

extern void settings_define(void);

#endif
