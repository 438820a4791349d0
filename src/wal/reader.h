/*-------------------------------------------------------------------------
 *
 * reader.h
 *	  Reading the WAL that this server has replayed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_READER_H
#define APPROX_RANK_READER_H

#include "access/xlogreader.h"

/* The end of the last record that has been replayed */
typedef struct Replayed
{
	XLogRecPtr end;
	TimeLineID timeline;
} Replayed;

extern XLogReaderState *reader_read(XLogRecPtr position, Replayed replayed, const char **problem);
extern void reader_rest(void);
extern void reader_close(void);

#endif
