# The unit test of the benchmark links the parts of carm that it tests.
$(BUILD)/test/unit/benchmark_test: \
	$(call objects_of,$(filter cli/bench/% %/workspace.c cli/benchmark.c,$(CLI_SOURCES)))
