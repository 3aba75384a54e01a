# The programs for the tests of teams, pools, markers and bindings. One whose compiler or library is
# missing is left out, and its tests skip.

has_header = $(shell $(1) -E -include $(2) -x $(3) /dev/null >/dev/null 2>&1 && echo yes)
CLANG := $(if $(call has_header,clang,omp.h,c),clang)
KOKKOS_CFLAGS := -isystem /usr/include/trilinos
HAS_LIKWID := $(wildcard /usr/include/likwid-marker.h)

REGION_PROGRAMS := $(addprefix $(TEST)/,$(if $(filter x86_64,$(ARCH)),generated $(if $(wildcard /usr/include/libxsmm.h),small_gemm)) \
	slices teams pools markers linked_markers linked_markers_exported \
	linked_markers_own team_plugin.so $(if $(call installed,gfortran),with_module) \
	$(if $(CLANG),teams_clang pools_clang team_plugin_clang.so team_plugin_llvm.so) \
	$(if $(CLANG),markers_clang) \
	$(if $(wildcard /usr/include/tbb/parallel_for.h),tbb_loops) \
	$(if $(wildcard /usr/include/trilinos/Kokkos_Core.hpp),kokkos_kernels \
		$(if $(wildcard /usr/include/tbb/parallel_for.h),lambdas)))

test-programs: $(REGION_PROGRAMS)
$(REGION_PROGRAMS): $(PROGRAMS)/scenario.h include/carm.h

$(filter $(TEST)/team%,$(REGION_PROGRAMS)): private PROGRAM_CFLAGS += -fopenmp
$(TEST)/%_clang $(TEST)/%_clang.so: LINKER = $(CLANG)
$(TEST)/%_clang: $(PROGRAMS)/%.c
	$(LINK_PROGRAM)
$(TEST)/%_clang.so: $(PROGRAMS)/%.c
	$(LINK_PROGRAM) -shared -fPIC

# GCC's calls, to LLVM's runtime.
$(TEST)/team_plugin_llvm.so: $(PROGRAMS)/team_plugin.c
	$(CC) $(PROGRAM_CFLAGS) -fPIC -c $< -o $@.o
	$(CLANG) -fopenmp -shared $@.o -o $@

$(TEST)/markers $(TEST)/markers_clang: private PROGRAM_LIBS += $(if $(HAS_LIKWID),-llikwid)

flags_exported := -rdynamic -s
flags_own := -DOWN_MARKERS
$(TEST)/linked_markers_%: $(PROGRAMS)/linked_markers.c
	$(LINK_PROGRAM) $(flags_$*)

$(TEST)/with_module: bindings/fortran/carm.f90 $(PROGRAMS)/with_module.f90
	mkdir -p $(@D) && gfortran -O2 -std=f2008 -Wall -Wextra $(WERROR) -fopenmp -J $(@D) \
		$(filter %.f90,$^) -ldl -o $@

$(TEST)/tbb_loops $(TEST)/kokkos_kernels $(TEST)/lambdas: LINKER = $(CXX)
$(TEST)/tbb_loops: $(PROGRAMS)/tbb_loops.cpp
	$(LINK_PROGRAM) -ltbb
$(TEST)/kokkos_kernels: $(PROGRAMS)/kokkos_kernels.cpp
	$(LINK_PROGRAM) $(KOKKOS_CFLAGS) -ltrilinos_kokkoscore
$(TEST)/lambdas: $(PROGRAMS)/lambdas.cpp
	$(LINK_PROGRAM) $(KOKKOS_CFLAGS) -ltrilinos_kokkoscore -ltbb
tidy/$(PROGRAMS)/kokkos_kernels.cpp tidy/$(PROGRAMS)/lambdas.cpp: TIDY_FLAGS += $(KOKKOS_CFLAGS)

$(BUILD)/bench/team_entry: private PROGRAM_CFLAGS += -fopenmp

$(TEST)/small_gemm: private PROGRAM_LIBS += -lxsmm -lopenblas -lm -ldl
$(TEST)/slices: private PROGRAM_CFLAGS += -fopenmp
$(TEST)/generated: private PROGRAM_CFLAGS += -rdynamic
