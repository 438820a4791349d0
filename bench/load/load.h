/*-------------------------------------------------------------------------
 *
 * load.h
 *	  A load client that treats PostgreSQL and Redis alike.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOAD_H
#define APPROX_RANK_LOAD_H

#include <stdbool.h>
#include <stddef.h>

#include <libpq-fe.h>

#define MAX_WORDS 128
#define MAX_BATCH 1000
#define NUMBER_ROOM 24

typedef enum WordKind
{
	WORD_LITERAL,
	WORD_UNIFORM,	/* @uniform:LOW:HIGH */
	WORD_LOGNORMAL, /* @lognormal:MU:SIGMA */
	WORD_REPLY		/* @reply:OFFSET: Redis's last integer reply plus that, or zero */
} WordKind;

typedef struct Word
{
	WordKind kind;
	const char *text;
	double a;
	double b;
} Word;

/*
 * For PostgreSQL, the words are a statement and its parameters, and a batch
 * makes each parameter an array.  For Redis they are a command, and a batch is
 * a pipeline.
 */
typedef struct Request
{
	char name[NUMBER_ROOM]; /* of the prepared statement */
	int batch;
	int word_count;
	Word words[MAX_WORDS];
} Request;

typedef struct Connection
{
	int socket;
	PGconn *postgres; /* NULL for Redis, which uses the rest */
	int replies_due;
	long reply; /* the last that was an integer */
	size_t buffered;
	char buffer[65536];
} Connection;

/* A protocol.  receive() says whether the answer is now complete. */
typedef struct Protocol
{
	void (*open)(Connection *connection, const char *address);
	void (*prepare)(Connection *connection, const Request *request);
	void (*send)(Connection *connection, const Request *request);
	bool (*receive)(Connection *connection);
} Protocol;

extern const Protocol postgres_protocol;
extern const Protocol redis_protocol;

extern _Noreturn void fail(const char *what, const char *why);

extern void random_seed(unsigned long seed);
extern double random_fraction(void);
extern Word word_parse(const char *text);

/* The literal itself, or a fresh number written to NUMBER_ROOM bytes. */
extern const char *word_draw(const Word *word, const Connection *connection, char *room);

#endif
