# The board's tests, which need no server.
#
#   make check [PG_CONFIG=...] [BUILD=dir] [SANITIZE=1] [TESTS="parts of names"]
#   make speed
#   make accuracy [FILES="a.tsv -b.tsv"]
#
# A file has "score TAB count" lines; a minus before its name says that lower
# scores are better. Without files, accuracy is measured on generated scores.

ifneq ($(filter speed accuracy,$(MAKECMDGOALS)),)
VARIANT = measure
else
VARIANT = unit$(if $(SANITIZE),-sanitize)
FLAGS = -DUSE_ASSERT_CHECKING $(if $(SANITIZE),$(SANITIZERS))
endif

include board.mk

.PHONY: check speed accuracy
check: $(OUT)/unit
	@$< $(TESTS)

speed: $(OUT)/measure
	@$< speed

accuracy: $(OUT)/measure
	@$< $(FILES)

$(OUT)/unit: $(call objects,$(SHARED) scores.c main.c $(wildcard test_*.c))
	@$(link)

$(OUT)/measure: $(call objects,$(SHARED) scores.c measure.c)
	@$(link)
