PROGRAM = sedov-papi
SOURCES = main.c mesh.c hydro.c diagnostics.c
EXAMPLE_CC = $(MPICC)
EXAMPLE_FLAGS = -fopenmp -fno-math-errno
EXAMPLE_LIBS = -lpapi -lm

include ../example.mk
