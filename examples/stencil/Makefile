PROGRAM = stencil
SOURCES = stencil.c
EXAMPLE_FLAGS = -I../../include
EXAMPLE_LIBS = -lm

include ../example.mk
