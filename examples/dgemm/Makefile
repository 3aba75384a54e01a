PROGRAM = dgemm
SOURCES = dgemm.c
EXAMPLE_FLAGS = $(shell $(PKG_CONFIG) --cflags openblas 2>/dev/null)
EXAMPLE_LIBS = $(shell $(PKG_CONFIG) --libs openblas 2>/dev/null || echo -lopenblas) -lpapi

include ../example.mk
