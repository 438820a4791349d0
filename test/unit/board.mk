# Compiles the folders of src/ that need no server, and the model, for a standalone program.
# The including Makefile sets VARIANT, which names its build directory, and FLAGS.

TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../..)
PG_CONFIG ?= pg_config
BUILD ?= $(TOP)/build

SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
COMPILE := -O2 -g -fno-strict-aliasing -Wall -Wextra -Wno-sign-compare -Wno-unused-parameter \
	-Wno-missing-field-initializers -DFRONTEND -D_GNU_SOURCE -I$(TOP)/src -I$(TOP)/test/unit \
	-isystem $(shell $(PG_CONFIG) --includedir-server) -idirafter $(TOP)/scripts/lib/include

# Debian keeps the port library with the modules, other builds with libpq.
PGPORT := $(firstword $(wildcard $(shell $(PG_CONFIG) --pkglibdir)/libpgport.a \
	$(shell $(PG_CONFIG) --libdir)/libpgport.a) -lpgport)

# Of label/, image/ uses only the header.
FOLDERS := $(addprefix $(TOP)/src/,entry tree board image)
HEADERS := $(wildcard $(FOLDERS:=/*.h) $(TOP)/src/label/*.h $(TOP)/test/unit/*.h)
SHARED := $(wildcard $(FOLDERS:=/*.c)) \
	$(addprefix $(TOP)/test/unit/,support.c nodes.c model.c promises.c trees.c images.c)
objects = $(patsubst $(TOP)/%.c,$(OUT)/%.o,$(abspath $(1)))
link = $(CC) $(FLAGS) $^ $(PGPORT) -lm -pthread -o $@

OUT = $(abspath $(BUILD))/$(VARIANT)-$(VERSION)
VERSION := $(word 2,$(shell $(PG_CONFIG) --version))

$(OUT)/%.o: $(TOP)/%.c $(HEADERS)
	@mkdir -p $(@D)
	@$(CC) $(COMPILE) $(FLAGS) -c $< -o $@

.SECONDARY:
