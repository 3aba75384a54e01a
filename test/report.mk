# What the tests of reports add to the goal test.

test-programs: $(BUILD)/test/limited
$(BUILD)/test/limited: include/carm.h
# Its kernels say themselves which are vectors.
$(BUILD)/test/limited: private PROGRAM_CFLAGS += -fopenmp -fno-tree-vectorize -fno-tree-slp-vectorize \
	-ffp-contract=fast $(if $(filter x86_64,$(ARCH)),-march=native)

# The benchmark's plots are drawn with what all figures share.
$(BUILD)/test/unit/benchmark_test: $(call objects_of,cli/figure/canvas.c)

test-programs: $(BUILD)/test/spent $(if $(shell command -v mpicc.openmpi),$(BUILD)/test/mpi_start)
$(BUILD)/test/spent: test/e2e/programs/scenario.h
$(BUILD)/test/mpi_start: LINKER = mpicc.openmpi

test-programs: $(BUILD)/test/crowded
$(BUILD)/test/crowded: private PROGRAM_CFLAGS += -fopenmp

ifeq ($(ARCH),x86_64)
test-programs: $(BUILD)/test/observed
endif

test-programs: $(if $(shell command -v mpicc.openmpi),$(BUILD)/test/uneven_ranks)
$(BUILD)/test/uneven_ranks: LINKER = mpicc.openmpi

$(BUILD)/test/unit/observer_test: $(call objects_of,$(addprefix preload/observer/,reuse.c first_level.c))
$(BUILD)/test/unit/watch_test: $(call objects_of,preload/observer/watch.c)

test-programs bench: $(BUILD)/test/calls
test-programs: $(BUILD)/test/inlined_loops $(BUILD)/test/two_lines
$(BUILD)/test/calls $(BUILD)/test/inlined_loops: LINKER = $(CXX)
$(BUILD)/test/calls: private PROGRAM_CFLAGS += -fopenmp -fomit-frame-pointer
$(BUILD)/test/calls $(BUILD)/test/inlined_loops: $(BUILD)/test/%: test/e2e/programs/%.cpp
	$(LINK_PROGRAM)
