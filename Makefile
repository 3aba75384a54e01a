# make builds the product into $(BUILD). The other goals: examples, test, lint, format, bench, clean,
# install, uninstall, dist, deb, portable. None of them installs a package; scripts/setup does that.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# The optional parts. The name of the file $(CHECKED) remembers the choice for later goals.
last_choice = $(if $(wildcard $(BUILD)/obj/checked-*$(1)_no*),no,yes)
WITH_CAIRO := $(call last_choice,cairo)
WITH_PAPI := $(call last_choice,papi)
CHECKED := $(BUILD)/obj/checked-cairo_$(WITH_CAIRO)-papi_$(WITH_PAPI)
as_number = $(if $(filter yes,$($(1))),1,$(if $(filter no,$($(1))),0,$(error $(1) must be yes or no)))

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
PACKAGES := libzmq $(MSGPACK) json-c libsodium libdw zlib hwloc libmicrohttpd gnutls \
	$(if $(filter yes,$(WITH_CAIRO)),cairo)
# Who gives PACKAGE_LIBS and PACKAGE_CFLAGS needs no pkg-config.
ifneq ($(origin PACKAGE_LIBS),command line)
# One missing package would leave the others without flags, and have them all reported as missing.
UNKNOWN_PACKAGES := $(shell for package in $(PACKAGES); do \
	$(PKG_CONFIG) --exists $$package 2>/dev/null || echo $$package; done)
package_flags = $(shell $(PKG_CONFIG) $(1) $(filter-out $(UNKNOWN_PACKAGES),$(PACKAGES)) 2>/dev/null)
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(call package_flags,--cflags))
PACKAGE_LIBS := $(call package_flags,--libs)
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla $(WERROR)
# Objects are shared between the programs and the library, so all are built as the library needs.
REQUIRED_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -fPIC -fvisibility=hidden -ffunction-sections \
	-DWITH_CAIRO=$(call as_number,WITH_CAIRO) -DWITH_PAPI=$(call as_number,WITH_PAPI) \
	$(WARNINGS) $(PACKAGE_CFLAGS)
LIBS := $(PACKAGE_LIBS) -lm -ldl -pthread

sources_in = $(sort $(shell find $(1) -name '*.c' -o -name '*.S'))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))

COMMON_SOURCES := $(call sources_in,common)
# carm holds the source of the benchmark's runner, and compiles it when it is needed.
RUNNER_SOURCE := cli/bench/runner/main.c cli/bench/runner/walks.c
FIGURE_SOURCES := cli/figure/% cli/report/figure.c cli/report/scene.c cli/bench/output/chart.c \
	cli/bench/output/plot.c
CLI_SOURCES := $(filter-out $(RUNNER_SOURCE) $(if $(filter no,$(WITH_CAIRO)),$(FIGURE_SOURCES)), \
	$(call sources_in,cli))
DAEMON_SOURCES := $(call sources_in,daemon)
# The counting engine has a folder for each CPU that it knows, and one for all others.
ENGINE_FOLDERS := $(patsubst %/,%,$(wildcard preload/engine/*/))
ENGINE := $(firstword $(filter %/$(ARCH),$(ENGINE_FOLDERS)) preload/engine/none)
OTHER_ENGINES := $(addsuffix /%,$(filter-out $(ENGINE),$(ENGINE_FOLDERS)))
PRELOAD_SOURCES := $(filter-out $(OTHER_ENGINES),$(call sources_in,preload))

ifeq ($(ARCH),x86_64)
# The runtime loads the one that the linker would find.
ZYDIS_LIBRARY := $(shell $(CC) $(filter -L%,$(LDFLAGS)) -shared -nostdlib -Wl,--trace -l:libZydis.so \
	-o /dev/null 2>/dev/null | tr '()' '  ' | grep -o '[^ ]*/libZydis\.so')
ZYDIS_SONAME := $(shell readelf -d $(ZYDIS_LIBRARY) 2>/dev/null | sed -n 's/.*(SONAME).*\[\(.*\)]/\1/p')
REQUIRED_CFLAGS += -DZYDIS_SONAME='"$(ZYDIS_SONAME)"'
endif

COMMON := $(BUILD)/obj/libcommon.a
PRELOAD := $(BUILD)/lib/libcarm_preload.so
PRODUCT := $(BUILD)/bin/carm $(BUILD)/bin/carmd $(PRELOAD) $(BUILD)/include/carm.h

.PHONY: all examples clean
.DELETE_ON_ERROR:

all: $(PRODUCT)

# It holds the versions of the dependencies.
$(CHECKED): scripts/check-dependencies
	@mkdir -p $(@D)
	@rm -f $(@D)/checked-*
	@ARCH=$(ARCH) WITH_CAIRO=$(WITH_CAIRO) WITH_PAPI=$(WITH_PAPI) ZYDIS_SONAME=$(ZYDIS_SONAME) \
		UNKNOWN_PACKAGES='$(UNKNOWN_PACKAGES)' $< $(CC) $(PACKAGE_CFLAGS) $(CPPFLAGS) >$@

$(BUILD)/obj/%.o: % Makefile $(CHECKED)
	@mkdir -p $(@D)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(call objects_of,cli/doctor/parts.c): private REQUIRED_CFLAGS += -DBUILT_WITH="\"$$(cat $(CHECKED))\""
tidy/cli/doctor/parts.c: TIDY_FLAGS += -DBUILT_WITH='""'

# A region's end reads times that it has just written one by one, and loading them in pairs stalls.
$(call objects_of,preload/regions/regions.c): REQUIRED_CFLAGS += -fno-tree-slp-vectorize

$(call objects_of,cli/bench/process/program.c): $(RUNNER_SOURCE)

$(COMMON): $(call objects_of,$(COMMON_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/carm: $(call objects_of,$(CLI_SOURCES)) $(COMMON)
$(BUILD)/bin/carmd: $(call objects_of,$(DAEMON_SOURCES)) $(COMMON)
$(BUILD)/bin/carmd: private LIBS += -l:libstdc++.so.6
$(BUILD)/bin/carm $(BUILD)/bin/carmd:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,--gc-sections $^ $(LIBS) -o $@

# It links libc alone, of which -ldl and -pthread are parts. Binding everything at load keeps the
# loader out of signal handlers and of the counting engine. With a program's first steps from Scrt1.o,
# the loader can also run it, as the sender.
$(PRELOAD): $(call objects_of,$(PRELOAD_SOURCES)) $(COMMON) preload/hooks/exports.map \
		scripts/weaken-imports
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--as-needed -Wl,--no-undefined -Wl,--gc-sections \
		-Wl,-z,now -Wl,-z,nodelete -Wl,--version-script=preload/hooks/exports.map \
		-Wl,-e,_start "$$($(CC) -print-file-name=Scrt1.o)" $(filter %.o %.a,$^) -ldl -pthread -o $@
	@scripts/weaken-imports $@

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
