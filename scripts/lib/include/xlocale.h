/*
 * conda-forge's PostgreSQL 18 is configured against a glibc that still had this header, so its c.h
 * asks for it. Current ones declare all of it in locale.h.
 */
#include <locale.h>
