# The goals test, bench, lint and format. The top Makefile includes this.

TEST := $(BUILD)/test
PROGRAMS := test/e2e/programs
PROGRAM_CFLAGS := -O2 -g -D_GNU_SOURCE -I. -Wall -Wextra $(WERROR)
PROGRAM_LIBS := -Wl,--as-needed -pthread -lpapi -lm -ldl
LINK_PROGRAM = mkdir -p $(@D) && $(LINKER) $(PROGRAM_CFLAGS) $(filter %.c %.cpp %.S,$^) \
	$(PROGRAM_LIBS) -o $@
LINKER = $(CC)

installed = $(shell command -v $(1) 2>/dev/null)
MPIS := $(foreach mpi,openmpi mpich,$(if $(call installed,mpicc.$(mpi)),$(mpi)))

# Unit tests

UNIT_NAMES := $(basename $(notdir $(wildcard test/unit/*_test.c)))
ifneq ($(ARCH),x86_64)
UNIT_NAMES := $(filter-out cost_test forms_test,$(UNIT_NAMES))
endif
UNIT_TESTS := $(addprefix $(TEST)/unit/,$(UNIT_NAMES))

$(TEST)/unit/cost_test: $(call objects_of,$(ENGINE)/cost.c $(ENGINE)/decode.c \
	preload/engine/events.c preload/base/proc.c)
$(TEST)/unit/forms_test: $(call objects_of,$(addprefix $(ENGINE)/,form.c forms.c instruction.c describe.c \
	cost.c decode.c) preload/engine/events.c preload/base/memory.c preload/base/proc.c)
$(UNIT_TESTS): $(TEST)/unit/%: $(BUILD)/obj/test/unit/%.c.o $(COMMON)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(COMMON) $(LIBS) -lcmocka -ldl -o $@

# The programs that the end-to-end tests profile

PROGRAM_NAMES := regions lifecycle openmp sandbox unwinding plugin_host late_regions.so slow_cancel.so \
	plugin1.so plugin2.so header_only header_only_fixed header_only_static header_only_asan \
	header_only_tsan header_only_go regions_static_papi threaded_blas \
	fake_pmu.so doctor_counts.so counted counted_unmarked counted_own_papi recipe_names \
	$(foreach mpi,$(MPIS),hybrid_$(mpi) hybrid_$(mpi).so ranks_$(mpi))
ifeq ($(ARCH),x86_64)
PROGRAM_NAMES += kernels kernels_fixed code_changes signals compiled_O0 compiled_O2 compiled_native \
	oracle.so
endif
TEST_PROGRAMS := $(addprefix $(TEST)/,$(PROGRAM_NAMES))

$(TEST_PROGRAMS): $(PROGRAMS)/scenario.h include/carm.h test/tests.mk

$(TEST)/%: $(PROGRAMS)/%.c
	$(LINK_PROGRAM)
$(TEST)/%.so: $(PROGRAMS)/%.c
	$(LINK_PROGRAM) -shared -fPIC
$(TEST)/%.so: $(PROGRAMS)/%.S
	$(LINK_PROGRAM) -shared
$(TEST)/plugin%.so: $(PROGRAMS)/plugin.c
	$(LINK_PROGRAM) -shared -fPIC -DVALUE=$*
$(TEST)/unwinding: LINKER = $(CXX)
$(TEST)/unwinding: $(PROGRAMS)/unwinding.cpp
	$(LINK_PROGRAM)
$(TEST)/openmp $(filter $(TEST)/counted%,$(TEST_PROGRAMS)): private PROGRAM_CFLAGS += -fopenmp
$(TEST)/kernels: $(PROGRAMS)/kernels.S
$(TEST)/kernels_fixed: $(PROGRAMS)/kernels.c $(PROGRAMS)/kernels.S
	$(LINK_PROGRAM) -fno-pie -no-pie -Wl,-z,now
$(TEST)/code_changes: $(TEST)/far_operands.so
$(TEST)/code_changes: private PROGRAM_LIBS += $(abspath $(TEST))/far_operands.so -ldl
$(TEST)/regions_static_papi: private PROGRAM_LIBS := -pthread -l:libpapi.a -lpfm -ldl
$(TEST)/regions_static_papi: $(PROGRAMS)/regions.c
	$(LINK_PROGRAM)

$(filter $(TEST)/counted% $(TEST)/doctor_counts.so,$(TEST_PROGRAMS)): $(PROGRAMS)/fake_cpu.h
$(TEST)/recipe_names: $(wildcard common/counters/recipe*.[ch])
$(TEST)/recipe_names: private PROGRAM_LIBS := -lpfm

flags_unmarked := -DUNMARKED
flags_own_papi := -DOWN_PAPI
$(TEST)/counted_%: $(PROGRAMS)/counted.c
	$(LINK_PROGRAM) $(flags_$*)

flags_O0 := -O0
flags_O2 := -O2
flags_native := -O3 -march=native -ffast-math
$(TEST)/compiled_%: $(PROGRAMS)/compiled.c
	$(LINK_PROGRAM) $(flags_$*)

flags_fixed := -fno-pie -no-pie
flags_static := -static
flags_asan := -fsanitize=address
flags_tsan := -fsanitize=thread
flags_go := $(PROGRAMS)/go_note.c
$(TEST)/header_only%: private PROGRAM_LIBS :=
$(TEST)/header_only_%: $(PROGRAMS)/header_only.c
	$(LINK_PROGRAM) $(flags_$*)

$(TEST)/hybrid_%: LINKER = mpicc.$*
$(TEST)/hybrid_%.so: $(PROGRAMS)/hybrid.c
	$(LINK_PROGRAM) -fopenmp -shared -fPIC
$(TEST)/hybrid_%: $(PROGRAMS)/hybrid.c
	$(LINK_PROGRAM) -fopenmp
$(TEST)/ranks_%: $(PROGRAMS)/ranks.f90
	mkdir -p $(@D) && mpifort.$* $< -lpapi -o $@

.PHONY: test test-programs bench lint format

test-programs: all examples $(UNIT_TESTS) $(TEST_PROGRAMS)

test: test-programs
	@BUILD=$(abspath $(BUILD)) test/run

# Benchmarks

BENCH_SCRIPTS := $(sort $(shell find test/bench -type f -perm -u+x))
BENCH_PROGRAMS := $(patsubst test/bench/%.c,$(BUILD)/bench/%,$(wildcard test/bench/*.c))

$(BUILD)/bench/kernels $(TEST)/threaded_blas: private PROGRAM_LIBS += \
	$(shell $(PKG_CONFIG) --cflags --libs openblas)
$(BUILD)/bench/kernels: private PROGRAM_LIBS += -lfftw3
$(BUILD)/bench/%: test/bench/%.c include/carm.h test/bench/turns.h
	$(LINK_PROGRAM) -O3 -march=native

bench: all examples $(BENCH_PROGRAMS)
	@missed=0; for script in $(BENCH_SCRIPTS); do \
		BUILD=$(abspath $(BUILD)) $$script || missed=1; done; exit $$missed

# Lint

FORMATTED := $(shell find cli common daemon examples include preload test \
	-name '*.[ch]' -o -name '*.cpp')
TIDIED := $(filter %.c %.cpp,$(FORMATTED))
ifneq ($(ARCH),x86_64)
TIDIED := $(filter-out preload/engine/x86_64/% %/cost_test.c %/forms_test.c \
	$(addprefix $(PROGRAMS)/,code_changes.c observed.c oracle.c signals.c),$(TIDIED))
endif
SHELL_SCRIPTS := .ci/run test/run test/sanitized $(BENCH_SCRIPTS) $(wildcard scripts/* test/*/*.bash test/e2e/*.bats)
# How far the analyzer explores each function. Its own default, 225000, takes five times as long.
TIDY_NODES ?= 10000
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) \
	$(filter-out -std=%,$(REQUIRED_CFLAGS)) -Iinclude -Iexamples -fopenmp \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I ompi-c openblas))

.PHONY: lint-format lint-shell lint-warnings lint-layers lint-folders lint-style lint-aarch64 lint-python

lint: lint-format lint-shell lint-warnings lint-layers lint-folders lint-style lint-aarch64 lint-python \
	$(addprefix tidy/,$(TIDIED))

lint-format:
	clang-format --dry-run --Werror $(FORMATTED)

lint-shell:
	shellcheck --external-sources $(SHELL_SCRIPTS)

lint-python:
	flake8 --max-line-length 100 bindings examples test
	mypy --strict --cache-dir $(BUILD)/mypy bindings/python
	MYPYPATH=bindings/python mypy --cache-dir $(BUILD)/mypy --disallow-untyped-defs \
		--no-site-packages --ignore-missing-imports $(wildcard examples/*/*.py)

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/lint WERROR=-Werror CFLAGS=-O2 all

lint-layers: lint-warnings
	scripts/check-layers preload $(BUILD)/lint/obj/preload

lint-folders:
	scripts/check-folders cli common daemon preload

lint-style:
	scripts/check-style cli common daemon preload

# The other libraries' headers serve any machine, so this needs no Arm build of them. The runtime
# links, since it needs libc alone; the two programs are only compiled.
lint-aarch64:
	$(MAKE) BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar WERROR=-Werror \
		CFLAGS= CPPFLAGS="-idirafter /usr/include -idirafter /usr/include/$$(gcc -print-multiarch)" \
		$(BUILD)/aarch64/lib/libcarm_preload.so \
		$(patsubst %,$(BUILD)/aarch64/obj/%.o,$(CLI_SOURCES) $(DAEMON_SOURCES))

tidy/%:
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) 2> >(grep -v ' generated\.$$' >&2)
tidy/%: SHELL := bash

format:
	clang-format -i $(FORMATTED)
