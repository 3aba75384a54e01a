PROGRAM = triad
SOURCES = triad.c
EXAMPLE_FLAGS = -fopenmp
EXAMPLE_LIBS = -lpapi

include ../example.mk
