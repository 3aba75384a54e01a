# Paraver mode: what its tests and benchmark link, and the fuzzing of its readers.

$(BUILD)/obj/test/unit/paraver_query_test.c.o: \
	REQUIRED_CFLAGS += -DFIXTURES='"$(abspath test/fixtures/paraver)"'

$(BUILD)/bench/paraver_slider: $(COMMON)
$(BUILD)/bench/paraver_slider: private PROGRAM_LIBS = $(COMMON) $(LIBS)

FUZZ_CC ?= $(or $(call installed,clang),clang-14)
FUZZ_RUNS ?= 2000
FUZZ_SEED ?= 1
PARAVER_FUZZERS := $(basename $(notdir $(wildcard test/fuzz/paraver_*.c)))
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

$(addprefix $(BUILD)/fuzzers/,$(PARAVER_FUZZERS)): $(BUILD)/fuzzers/%: \
		$(BUILD)/obj/test/fuzz/%.c.o $(COMMON)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -Wl,--as-needed $^ $(LIBS) -o $@

# Each run starts from the fixtures alone, so that a seed always gives the same inputs.
run-fuzzer/paraver_%: $(BUILD)/fuzzers/paraver_%
	@rm -rf $<.corpus && mkdir $<.corpus
	@$< -runs=$(FUZZ_RUNS) -seed=$(FUZZ_SEED) -max_len=4096 -timeout=10 -malloc_limit_mb=64 \
		-dict=test/fuzz/paraver.dict -artifact_prefix=$<- $<.corpus test/fixtures/paraver \
		2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "paraver_$*: $$(tail -n 1 $<.log)"
