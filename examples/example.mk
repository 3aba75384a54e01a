# Rules shared by the examples. A Makefile sets PROGRAM, SOURCES and, as needed, EXAMPLE_FLAGS and
# EXAMPLE_LIBS, then includes this file.

OUT ?= .
MPICC ?= mpicc
PKG_CONFIG ?= pkg-config
ifeq ($(origin FC),default)
FC = gfortran
endif

NATIVE := $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mcpu=native,-march=native)
CFLAGS ?= -O3 -g $(NATIVE)
FFLAGS ?= -O3 -g $(NATIVE)

EXAMPLE_CC ?= $(CC)
ifeq ($(suffix $(SOURCES)),.f90)
COMPILE = $(FC) -std=f2018 -Wall -Wextra $(EXAMPLE_FLAGS) $(FFLAGS)
else
# -std=c11 alone would stop GCC from using FMA instructions.
COMPILE = $(EXAMPLE_CC) -std=c11 -ffp-contract=fast -Wall -Wextra -Wshadow $(EXAMPLE_FLAGS) \
          $(CPPFLAGS) $(CFLAGS)
endif

HEADERS = $(wildcard *.h ../*.h ../../include/carm.h)

$(OUT)/$(PROGRAM): $(SOURCES) $(HEADERS) Makefile ../example.mk
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(SOURCES) $(EXAMPLE_LIBS) $(LDLIBS)

.PHONY: clean
clean:
	$(RM) $(OUT)/$(PROGRAM)
