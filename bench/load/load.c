/*-------------------------------------------------------------------------
 *
 * load.c
 *	  Races contenders against each other in short, shuffled slices.
 *
 *	  load CLIENTS CYCLES SLICE_MS RATE SEED CONTENDER...
 *
 * A contender is "ADDRESS tab BATCH tab WORD...", where the address is a
 * Redis socket's path or a libpq connection string.  RATE caps the requests a
 * second; 0 is flat out.  Each line of input starts a round of CYCLES slices
 * for each contender, and is answered with each one's operations a second.
 *
 * The word "@then" starts a second step, which is sent once the first has been
 * answered.  The two count as one request.
 *
 * Short slices spread the machine's changes of pace evenly.  Contenders with
 * one address share connections, and so also the scheduler's treatment.
 *
 *-------------------------------------------------------------------------
 */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "load.h"

#define MAX_CLIENTS 64
#define MAX_CONTENDERS 16
#define MAX_STEPS 2
#define FIRST_CONTENDER 6

typedef struct Contender
{
	const char *address;
	const Protocol *protocol;
	Connection *connections;
	Request steps[MAX_STEPS];
	int step_count;
	long requests; /* in this round */
	double seconds;
} Contender;

static int clients;
static int cycles;
static double slice_seconds;
static double rate;
static int contender_count;
static Contender contenders[MAX_CONTENDERS];

void
fail(const char *what, const char *why)
{
	fprintf(stderr, "load: %s: %s\n", what, why);
	exit(1);
}

static int
parse_count(const char *text, int least, int most)
{
	char *end;
	long value = strtol(text ? text : "", &end, 10);

	if (text == NULL || *end != '\0' || value < least || value > most)
		fail(text ? text : "batch", "not a number in range");
	return (int) value;
}

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

static Connection *
connections_for(const Contender *contender)
{
	Connection *connections;

	for (const Contender *other = contenders; other < contender; other++)
		if (strcmp(other->address, contender->address) == 0)
			return other->connections;

	connections = calloc(clients, sizeof(Connection));
	if (connections == NULL)
		fail("connections", strerror(errno));
	for (int i = 0; i < clients; i++)
		contender->protocol->open(&connections[i], contender->address);
	return connections;
}

/* Reads one step's words, and moves *fields past them and any "@then". */
static void
add_step(Contender *contender, int batch, char **fields)
{
	Request *request;

	if (contender->step_count == MAX_STEPS)
		fail(contender->address, "too many steps");
	request = &contender->steps[contender->step_count++];
	snprintf(request->name, sizeof(request->name), "s%d",
			 contender_count * MAX_STEPS + contender->step_count);
	request->batch = batch;
	while (*fields != NULL)
	{
		const char *text = strsep(fields, "\t");

		if (strcmp(text, "@then") == 0)
			break;
		if (request->word_count == MAX_WORDS)
			fail(contender->address, "too many words");
		request->words[request->word_count++] = word_parse(text);
	}
	if (request->word_count == 0)
		fail(contender->address, "a step has no words");
	for (int i = 0; i < clients; i++)
		contender->protocol->prepare(&contender->connections[i], request);
}

static void
add_contender(char *fields)
{
	Contender *contender = &contenders[contender_count++];
	int batch;

	contender->address = strsep(&fields, "\t");
	contender->protocol = contender->address[0] == '/' ? &redis_protocol : &postgres_protocol;
	contender->connections = connections_for(contender);
	batch = parse_count(strsep(&fields, "\t"), 1, MAX_BATCH);
	do
		add_step(contender, batch, &fields);
	while (fields != NULL);
}

static void
keep_pace(double start, long sent)
{
	double early = rate > 0 ? start + (double) sent / rate - now() : 0;

	if (early > 0)
	{
		struct timespec pause = {0, early < 1 ? (long) (early * 1e9) : 999999999};

		nanosleep(&pause, NULL);
	}
}

/* Keeps one request in flight on each connection; the last ones are awaited. */
static void
run_slice(Contender *contender)
{
	const Protocol *protocol = contender->protocol;
	struct pollfd sockets[MAX_CLIENTS];
	int steps[MAX_CLIENTS] = {0};
	double start = now();
	long sent = clients;

	for (int i = 0; i < clients; i++)
	{
		sockets[i] = (struct pollfd){contender->connections[i].socket, POLLIN, 0};
		protocol->send(&contender->connections[i], &contender->steps[0]);
	}
	for (int in_flight = clients; in_flight > 0;)
	{
		if (poll(sockets, clients, -1) < 0)
			fail("poll", strerror(errno));
		for (int i = 0; i < clients; i++)
		{
			if (sockets[i].revents == 0 || !protocol->receive(&contender->connections[i]))
				continue;
			steps[i] = (steps[i] + 1) % contender->step_count;
			if (steps[i] > 0)
				protocol->send(&contender->connections[i], &contender->steps[steps[i]]);
			else if (now() - start < slice_seconds)
			{
				keep_pace(start, sent++);
				protocol->send(&contender->connections[i], &contender->steps[0]);
			}
			else
				in_flight--;
		}
	}
	contender->requests += sent;
	contender->seconds += now() - start;
}

/* In a fresh order, so that nobody always inherits the same caches. */
static void
run_cycle(void)
{
	int order[MAX_CONTENDERS] = {0};
	int count = contender_count;

	for (int i = 0; i < count; i++)
	{
		int other = (int) (random_fraction() * (i + 1));

		order[i] = order[other];
		order[other] = i;
	}
	for (int i = 0; i < count; i++)
		run_slice(&contenders[order[i]]);
}

static void
run_round(void)
{
	for (int cycle = 0; cycle < cycles; cycle++)
		run_cycle();
	for (int i = 0; i < contender_count; i++)
	{
		Contender *contender = &contenders[i];

		printf("%.6f ",
			   (double) contender->requests * contender->steps[0].batch / contender->seconds);
		contender->requests = 0;
		contender->seconds = 0;
	}
	printf("\n");
	fflush(stdout);
}

int
main(int argc, char **argv)
{
	char line[16];

	if (argc <= FIRST_CONTENDER || argc > FIRST_CONTENDER + MAX_CONTENDERS)
		fail("usage", "load CLIENTS CYCLES SLICE_MS RATE SEED CONTENDER...");
	clients = parse_count(argv[1], 1, MAX_CLIENTS);
	cycles = parse_count(argv[2], 1, 1000000);
	slice_seconds = parse_count(argv[3], 1, 3600000) / 1e3;
	rate = parse_count(argv[4], 0, 1000000);
	random_seed(parse_count(argv[5], 0, 1 << 30));
	for (int i = FIRST_CONTENDER; i < argc; i++)
		add_contender(argv[i]);

	while (fgets(line, sizeof(line), stdin) != NULL)
		run_round();
	return 0;
}
