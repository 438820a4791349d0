/*-------------------------------------------------------------------------
 *
 * word.c
 *	  The fresh random ids and scores of each request.
 *
 *-------------------------------------------------------------------------
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"

static unsigned short random_state[3];

void
random_seed(unsigned long seed)
{
	random_state[1] = (unsigned short) seed;
	random_state[2] = (unsigned short) (seed >> 16);
}

double
random_fraction(void)
{
	return erand48(random_state);
}

Word
word_parse(const char *text)
{
	Word word = {.kind = WORD_LITERAL, .text = text};
	char *end;

	if (strncmp(text, "@reply:", strlen("@reply:")) == 0)
		return (Word){WORD_REPLY, text, strtod(strchr(text, ':') + 1, NULL), 0};
	if (strncmp(text, "@uniform:", strlen("@uniform:")) == 0)
		word.kind = WORD_UNIFORM;
	else if (strncmp(text, "@lognormal:", strlen("@lognormal:")) == 0)
		word.kind = WORD_LOGNORMAL;
	else
		return word;

	word.a = strtod(strchr(text, ':') + 1, &end);
	if (*end != ':')
		fail(text, "two numbers are needed");
	word.b = strtod(end + 1, NULL);
	return word;
}

static double
random_normal(void)
{
	double radius = sqrt(-2 * log(1 - random_fraction()));

	return radius * cos(2 * M_PI * random_fraction());
}

const char *
word_draw(const Word *word, const Connection *connection, char *room)
{
	double value;

	if (word->kind == WORD_LITERAL)
		return word->text;
	if (word->kind == WORD_REPLY)
		value = fmax((double) connection->reply + word->a, 0);
	else if (word->kind == WORD_UNIFORM)
		value = word->a + random_fraction() * (word->b - word->a + 1);
	else
		value = exp(word->a + word->b * random_normal());
	snprintf(room, NUMBER_ROOM, "%lld", (long long) value);
	return room;
}
