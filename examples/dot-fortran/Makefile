PROGRAM = dot
SOURCES = dot.f90
EXAMPLE_LIBS = -lpapi

include ../example.mk
