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

static bool
passes(const Test *test)
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	EXPECT(child >= 0);
	if (child == 0)
	{
		random_seed(1);
		test->run();
		exit(0);
	}
	return waitpid(child, &status, 0) == child && status == 0;
}

/* Arguments choose the tests whose names contain one of them. */
static bool
is_chosen(const Test *test, int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (strstr(test->name, argv[i]) != NULL)
			return true;
	return argc == 1;
}

int
main(int argc, char **argv)
{
	const Test *lists[] = {list_tests, audit_tests, image_tests, property_tests, fit_tests};
	int run = 0;
	int failed = 0;

	for (Size i = 0; i < lengthof(lists); i++)
		for (const Test *test = lists[i]; test->name != NULL; test++)
		{
			bool passed;

			if (!is_chosen(test, argc, argv))
				continue;
			passed = passes(test);
			printf("%s %d - %s\n", passed ? "ok" : "not ok", ++run, test->name);
			failed += !passed;
		}
	printf("1..%d\n", run);
	return failed > 0 || run == 0;
}
