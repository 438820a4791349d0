/*
 * Starts AddressSanitizer before any other library's constructor runs. It would otherwise start
 * at the first malloc, which in Debian's server comes while glibc holds its locale lock, and hang.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start_asan(void)
{
	__asan_init();
}
