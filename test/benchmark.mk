# The unit tests of the benchmark link the parts of carm that they test.
$(addprefix $(BUILD)/test/unit/,benchmark_test judge_test rates_test): \
	$(call objects_of,$(filter cli/bench/% cli/formats/% cli/process/% cli/figure/canvas.c %/legacy.c %/workspace.c cli/benchmark.c,$(CLI_SOURCES)))

# lint-aarch64 borrows this machine's headers, and Debian keeps one of hwloc's apart from the rest.
%/aarch64/obj/cli/bench/machine/topology.c.o: \
	REQUIRED_CFLAGS += -idirafter /usr/include/$(shell gcc -print-multiarch)
