# libFuzzer targets for the board, its tree, the image reader and the decoder of WAL records.
#
#   make check [PG_CONFIG=...] [BUILD=dir] [FUZZ_RUNS=n] [FUZZ_SEED=n]
#
# A failing input is kept beside the program, which replays it when given its name.

VARIANT = fuzz
FLAGS = -O1 -DUSE_ASSERT_CHECKING $(SANITIZERS) -fsanitize=fuzzer
FUZZ_CC ?= clang
override CC = $(FUZZ_CC)

# Runs of the operations target; the two decoders are quicker and get more.
FUZZ_RUNS ?= 1000
FUZZ_SEED ?= 1

include ../unit/board.mk

# The model only repeats what it is told, so its branches would mislead the fuzzer.
$(OUT)/test/unit/%.o: FLAGS = -DUSE_ASSERT_CHECKING -fsanitize=address

# Tracing comparisons helps to guess an image's numbers, but slows every bisection.
$(call objects,$(filter-out $(TOP)/src/image/%,$(wildcard $(FOLDERS:=/*.c)))): \
	FLAGS += -fno-sanitize-coverage=trace-cmp

# These are the server's code.  record.c stands in for the few functions of the server that they call.
RECORD_OBJECTS := $(call objects,record.c $(TOP)/src/wal/record.c $(TOP)/src/shared/change.c)
$(RECORD_OBJECTS): FLAGS += -UFRONTEND -UUSE_ASSERT_CHECKING
$(RECORD_OBJECTS): $(TOP)/src/wal/record.h $(TOP)/src/shared/change.h

define run
if $(OUT)/$(2) -seed=$(FUZZ_SEED) -runs=$(3) -max_len=$(4) -len_control=0 \
	-artifact_prefix=$(OUT)/$(2)- >$(OUT)/$(2).log 2>&1; \
then echo "ok $(1) - fuzz $(2)"; \
else echo "not ok $(1) - fuzz $(2)"; tail -n 40 $(OUT)/$(2).log | sed 's/^/# /'; failed=1; fi
endef

.PHONY: check
check: $(OUT)/tree $(OUT)/operations $(OUT)/decoder $(OUT)/record
	@echo 1..4; failed=0; \
	$(call run,1,operations,$(FUZZ_RUNS),256); \
	$(call run,2,decoder,$$(($(FUZZ_RUNS) * 60)),256); \
	$(call run,3,tree,$$(($(FUZZ_RUNS) / 4)),160); \
	$(call run,4,record,$$(($(FUZZ_RUNS) * 200)),128); \
	exit $$failed

$(OUT)/tree $(OUT)/operations $(OUT)/decoder: $(OUT)/%: $(OUT)/test/fuzz/%.o $(call objects,$(SHARED))
	@$(link)

# Only the parts of change.c that the decoder never reaches call these.
UNCALLED = GetCurrentStatementStartTimestamp appendBinaryStringInfoNT label_field_bytes palloc0 pfree

$(OUT)/record: $(RECORD_OBJECTS) $(call objects,$(SHARED))
	@$(link) $(UNCALLED:%=-Wl,--defsym=%=fail)
