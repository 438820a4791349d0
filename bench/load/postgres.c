/*-------------------------------------------------------------------------
 *
 * postgres.c
 *	  Prepared statements through libpq.
 *
 *-------------------------------------------------------------------------
 */
#include <string.h>

#include "load.h"

static void
check(const Connection *connection, bool ok)
{
	if (!ok)
		fail("PostgreSQL", PQerrorMessage(connection->postgres));
}

static void
finish(const Connection *connection, PGresult *result)
{
	ExecStatusType status = PQresultStatus(result);

	check(connection, status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK);
	PQclear(result);
}

static void
postgres_open(Connection *connection, const char *address)
{
	connection->postgres = PQconnectdb(address);
	check(connection, PQstatus(connection->postgres) == CONNECTION_OK);
	connection->socket = PQsocket(connection->postgres);
}

static void
postgres_prepare(Connection *connection, const Request *request)
{
	finish(connection,
		   PQprepare(connection->postgres, request->name, request->words[0].text, 0, NULL));
}

static const char *
draw_array(const Word *word, const Connection *connection, int length, char *room)
{
	char *end = room;
	char number[NUMBER_ROOM];

	for (int i = 0; i < length; i++)
	{
		*end++ = i == 0 ? '{' : ',';
		end = stpncpy(end, word_draw(word, connection, number), NUMBER_ROOM - 2);
	}
	*end++ = '}';
	*end = '\0';
	return room;
}

static void
postgres_send(Connection *connection, const Request *request)
{
	static char room[MAX_WORDS][(MAX_BATCH + 1) * NUMBER_ROOM];
	const char *values[MAX_WORDS];
	int count = request->word_count - 1;

	for (int i = 0; i < count; i++)
	{
		const Word *word = &request->words[i + 1];

		values[i] = request->batch == 1 ? word_draw(word, connection, room[i])
										: draw_array(word, connection, request->batch, room[i]);
	}
	check(connection,
		  PQsendQueryPrepared(connection->postgres, request->name, count, values, NULL, NULL, 0));
}

static bool
postgres_receive(Connection *connection)
{
	check(connection, PQconsumeInput(connection->postgres));
	while (!PQisBusy(connection->postgres))
	{
		PGresult *result = PQgetResult(connection->postgres);

		if (result == NULL)
			return true;
		finish(connection, result);
	}
	return false;
}

const Protocol postgres_protocol = {postgres_open, postgres_prepare, postgres_send,
									postgres_receive};
