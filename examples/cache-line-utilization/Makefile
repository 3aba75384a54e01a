PROGRAM = cache_line_utilization
SOURCES = cache_line_utilization.c
# Scalar code, so that every access is the 4 bytes that --isa x86 --data-type f32 declare.
EXAMPLE_FLAGS = -fno-tree-vectorize -fno-tree-slp-vectorize
EXAMPLE_LIBS = -lpapi

include ../example.mk
