# The unit tests of the benchmark link the parts of carm that they test.
$(addprefix $(BUILD)/test/unit/,benchmark_test judge_test rates_test): \
	$(call objects_of,$(filter cli/bench/% cli/formats/% cli/process/% cli/figure/canvas.c %/legacy.c %/workspace.c cli/benchmark.c,$(CLI_SOURCES)))
