EXTENSION = approx_rank
MODULE_big = approx_rank
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
DATA = $(wildcard sql/extension/*.sql)
PG_CPPFLAGS = -I$(srcdir)/src
PG_CFLAGS = -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d)

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION = $(sort $(basename $(notdir $(wildcard test/isolation/specs/*.spec))))
REGRESS_OPTS = $(TEST_OPTS)
ISOLATION_OPTS = $(TEST_OPTS) --inputdir=test/isolation

# installcheck uses the running server if that preloads the library, and a temporary one if not.
PRELOADED = $(findstring $(MODULE_big),$(shell \
	'$(bindir)/psql' -XAtw -d postgres -c 'SHOW shared_preload_libraries' 2>/dev/null))
TEST_OPTS = --encoding=UTF8 --no-locale \
	$(if $(PRELOADED),,--temp-instance=tmp_check --temp-config=test/server.conf)

ifeq ($(shell uname -s),Linux)
SHLIB_LINK = -Wl,--version-script=$(srcdir)/src/exports.map
endif

# Code that JIT inlined from bitcode could not reach the library's hidden symbols.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

.PHONY: dist deb
dist deb:
	scripts/package $@

# Rebuild an object when a header that it includes changes.
-include $(OBJS:.o=.d)
