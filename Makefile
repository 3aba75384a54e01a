# make builds the product into $(BUILD). The other goals: examples, test, lint, format, bench, clean,
# install, uninstall, dist, deb. None of them installs a package; scripts/setup does that.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c && echo msgpack-c || echo msgpack)
PACKAGES := libzmq $(MSGPACK) json-c libsodium libdw zlib hwloc cairo

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla $(WERROR)
# Objects are shared between the programs and the library, so all are built as the library needs.
REQUIRED_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -fPIC -fvisibility=hidden -ffunction-sections \
	$(WARNINGS) $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm

sources_in = $(sort $(shell find $(1) -name '*.c' -o -name '*.S'))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))

COMMON_SOURCES := $(call sources_in,common)
# carm holds the source of the benchmark's runner, and compiles it when it is needed.
RUNNER_SOURCE := cli/bench/runner/main.c cli/bench/runner/walks.c
CLI_SOURCES := $(filter-out $(RUNNER_SOURCE),$(call sources_in,cli))
DAEMON_SOURCES := $(call sources_in,daemon)
# The counting engine has a folder for each CPU that it knows, and one for all others.
ENGINE_FOLDERS := $(patsubst %/,%,$(wildcard preload/engine/*/))
ENGINE := $(firstword $(filter %/$(ARCH),$(ENGINE_FOLDERS)) preload/engine/none)
OTHER_ENGINES := $(addsuffix /%,$(filter-out $(ENGINE),$(ENGINE_FOLDERS)))
PRELOAD_SOURCES := $(filter-out $(OTHER_ENGINES),$(call sources_in,preload))

ifeq ($(ARCH),x86_64)
ZYDIS_SONAME := $(shell objdump -p "$$($(CC) $(LDFLAGS) -print-file-name=libZydis.so)" 2>/dev/null \
	| awk '$$1 == "SONAME" { print $$2 }')
REQUIRED_CFLAGS += -DZYDIS_SONAME='"$(or $(ZYDIS_SONAME),libZydis.so)"'
endif

COMMON := $(BUILD)/obj/libcommon.a
PRELOAD := $(BUILD)/lib/libcarm_preload.so
PRODUCT := $(BUILD)/bin/carm $(BUILD)/bin/carmd $(PRELOAD) $(BUILD)/include/carm.h

.PHONY: all examples clean
.DELETE_ON_ERROR:

all: $(PRODUCT)

$(BUILD)/obj/%.o: % Makefile
	@mkdir -p $(@D)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# A region's end reads times that it has just written one by one, and loading them in pairs stalls.
$(call objects_of,preload/regions/regions.c): REQUIRED_CFLAGS += -fno-tree-slp-vectorize

$(call objects_of,cli/bench/process/program.c): $(RUNNER_SOURCE)

$(COMMON): $(call objects_of,$(COMMON_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/carm: $(call objects_of,$(CLI_SOURCES)) $(COMMON)
$(BUILD)/bin/carmd: $(call objects_of,$(DAEMON_SOURCES)) $(COMMON)
$(BUILD)/bin/carmd: private LIBS += -lmicrohttpd -lgnutls -l:libstdc++.so.6 -pthread
$(BUILD)/bin/carm $(BUILD)/bin/carmd:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,--gc-sections $^ $(LIBS) -o $@

# It links libc alone, of which -ldl and -pthread are parts. Binding everything at load keeps the
# loader out of signal handlers and of the counting engine. With a program's first steps from Scrt1.o,
# the loader can also run it, as the sender.
$(PRELOAD): $(call objects_of,$(PRELOAD_SOURCES)) $(COMMON) preload/hooks/exports.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--as-needed -Wl,--no-undefined -Wl,--gc-sections \
		-Wl,-z,now -Wl,-z,nodelete -Wl,--version-script=preload/hooks/exports.map \
		-Wl,-e,_start "$$($(CC) -print-file-name=Scrt1.o)" $(filter-out %.map,$^) -ldl -pthread -o $@

$(BUILD)/include/carm.h: include/carm.h
	install -D -m 644 $< $@

examples:
	$(MAKE) -C examples OUT=$(abspath $(BUILD))/examples

clean:
	rm -rf $(BUILD)

include web/embed.mk
include $(sort $(wildcard test/*.mk))
include scripts/packaging/packaging.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
