PROGRAM = triad-likwid
SOURCES = triad.f90
LIKWID_INCLUDE ?= /usr/include
EXAMPLE_FLAGS = -fopenmp -I$(LIKWID_INCLUDE)
EXAMPLE_LIBS = -llikwid

include ../example.mk
