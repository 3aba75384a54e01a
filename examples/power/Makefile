PROGRAM = power
SOURCES = power.c
EXAMPLE_FLAGS = -I../../include
EXAMPLE_LIBS = -lm

include ../example.mk
