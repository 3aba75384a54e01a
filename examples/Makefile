# Builds or cleans every example. README.md lists the variables.

EXAMPLES = triad stencil power dgemm dot-fortran cache-line-utilization sedov-papi
ifneq ($(wildcard $(or $(LIKWID_INCLUDE),/usr/include)/likwid.mod),)
EXAMPLES += triad-likwid
endif

.PHONY: all clean $(EXAMPLES)
all: $(EXAMPLES)

$(EXAMPLES):
	$(MAKE) -C $@

clean:
	for example in $(EXAMPLES); do $(MAKE) -C $$example clean || exit; done
