/*-------------------------------------------------------------------------
 *
 * main.c
 *	  Runs each test in a process of its own, and reports in TAP.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include <sys/wait.h>
#include <unistd.h>

#include "tests.h"

#define WORKERS 2
#define MAX_TESTS 100

static const Test *tests[MAX_TESTS];
static pid_t children[MAX_TESTS];

/* Arguments choose the tests whose names contain one of them. */
static bool
is_chosen(const Test *test, int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (strstr(test->name, argv[i]) != NULL)
			return true;
	return argc == 1;
}

static int
choose_tests(int argc, char **argv)
{
	const Test *lists[] = {list_tests, audit_tests, image_tests, tree_tests,	rank_tests,
						   undo_tests, sort_tests,	fit_tests,	 property_tests};
	int count = 0;

	for (Size i = 0; i < lengthof(lists); i++)
		for (const Test *test = lists[i]; test->name != NULL; test++)
			if (is_chosen(test, argc, argv))
			{
				EXPECT(count < MAX_TESTS);
				tests[count++] = test;
			}
	return count;
}

static void
start(int number)
{
	fflush(stdout);
	children[number] = fork();
	EXPECT(children[number] >= 0);
	if (children[number] == 0)
	{
		random_seed(1);
		nodes_install();
		tests[number]->run();
		exit(0);
	}
}

/* Reports the next test to end, and says whether it passed. */
static bool
finish(int ordinal)
{
	int status;
	pid_t child = wait(&status);
	int number = 0;

	EXPECT(child > 0);
	while (children[number] != child)
		number++;
	children[number] = 0;
	printf("%s %d - %s\n", status == 0 ? "ok" : "not ok", ordinal, tests[number]->name);
	return status == 0;
}

int
main(int argc, char **argv)
{
	int count = choose_tests(argc, argv);
	int started = 0;
	int passed = 0;

	printf("1..%d\n", count);
	for (int ended = 0; ended < count; ended++)
	{
		while (started < Min(count, ended + WORKERS))
			start(started++);
		passed += finish(ended + 1);
	}
	return count == 0 || passed < count;
}
