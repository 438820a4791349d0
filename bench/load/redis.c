/*-------------------------------------------------------------------------
 *
 * redis.c
 *	  Commands in RESP over a Unix socket.
 *
 *-------------------------------------------------------------------------
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "load.h"

#define COMMAND_ROOM 8192

static void
redis_open(Connection *connection, const char *address)
{
	struct sockaddr_un to = {.sun_family = AF_UNIX};

	snprintf(to.sun_path, sizeof(to.sun_path), "%s", address);
	connection->socket = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connection->socket < 0 ||
		connect(connection->socket, (struct sockaddr *) &to, sizeof(to)) != 0)
		fail(address, strerror(errno));
}

/* There is nothing to prepare, but redis_send() relies on this bound. */
static void
redis_prepare(Connection *connection, const Request *request)
{
	size_t length = NUMBER_ROOM;

	(void) connection;
	for (int i = 0; i < request->word_count; i++)
		length += strlen(request->words[i].text) + NUMBER_ROOM + sizeof("$999\r\n\r\n");
	if (length > COMMAND_ROOM)
		fail(request->words[0].text, "the command is too long");
}

static void
redis_send(Connection *connection, const Request *request)
{
	static char out[MAX_BATCH * COMMAND_ROOM];
	ssize_t length = 0;
	char number[NUMBER_ROOM];

	for (int command = 0; command < request->batch; command++)
	{
		length += snprintf(out + length, COMMAND_ROOM, "*%d\r\n", request->word_count);
		for (int i = 0; i < request->word_count; i++)
		{
			const char *word = word_draw(&request->words[i], connection, number);

			length +=
				snprintf(out + length, sizeof(out) - length, "$%zu\r\n%s\r\n", strlen(word), word);
		}
	}
	if (send(connection->socket, out, length, 0) != length)
		fail("Redis", strerror(errno));
	connection->replies_due = request->batch;
}

/* Where the reply at "next" ends, or NULL if some of it is yet to come. */
static const char *
reply_end(const char *next, const char *end)
{
	for (long due = 1; due > 0; due--)
	{
		const char *line_end = memchr(next, '\n', end - next);
		char type = *next;
		long length;

		if (line_end == NULL)
			return NULL;
		length = strtol(next + 1, NULL, 10);

		/* An absent member would be an unfairly quick answer. */
		if (type == '-' || (type == '$' && length < 0))
			fail("Redis", next);
		next = line_end + 1;
		if (type == '*')
			due += length;
		else if (type == '$')
		{
			if (end - next < length + 2)
				return NULL;
			next += length + 2;
		}
	}
	return next;
}

static bool
redis_receive(Connection *connection)
{
	char *end = connection->buffer + connection->buffered;
	const char *next = connection->buffer;
	const char *after;
	ssize_t got =
		recv(connection->socket, end, sizeof(connection->buffer) - connection->buffered - 1, 0);

	if (got <= 0)
		fail("Redis", "the connection was lost, or the reply is too long");
	end += got;
	*end = '\0';
	while ((after = reply_end(next, end)) != NULL)
	{
		if (*next == ':')
			connection->reply = strtol(next + 1, NULL, 10);
		next = after;
		connection->replies_due--;
	}
	connection->buffered = end - next;
	memmove(connection->buffer, next, connection->buffered);
	return connection->replies_due == 0;
}

const Protocol redis_protocol = {redis_open, redis_prepare, redis_send, redis_receive};
