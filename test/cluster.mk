# Clusters and faults: the programs that their tests use, and the goals fuzz and sanitize.

WIRE_PROGRAMS := $(BUILD)/test/simulated_ranks $(BUILD)/test/faulty_client

test-programs: $(WIRE_PROGRAMS) $(BUILD)/test/job
bench: $(BUILD)/test/simulated_ranks $(BUILD)/test/job
$(BUILD)/test/job: test/e2e/programs/scenario.h
$(WIRE_PROGRAMS): $(COMMON)
$(WIRE_PROGRAMS): private PROGRAM_LIBS = -Wl,--as-needed $(COMMON) $(LIBS)

$(BUILD)/test/unit/live_run_test: $(call objects_of,daemon/collector/live_run.c daemon/collector/live_view.c daemon/collector/run_files.c \
	daemon/collector/journal.c daemon/collector/nodes.c daemon/collector/timeline.c daemon/collector/symbols/places.c \
	daemon/collector/symbols/lookup.c daemon/collector/symbols/generated_names.c)

.PHONY: fuzz sanitize sanitize-address sanitize-thread instrumented instrumented-thread

# One instrumented build serves both goals. paraver.mk has its flags and the fuzzers' settings.
# The check of pointer arithmetic is off: it objects to adding 0 to the NULL of an empty array.
INSTRUMENTED = BUILD=$(BUILD)/instrumented CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link \
	-fno-sanitize=pointer-overflow'
FUZZERS := wire jsonl topology

instrumented:
	$(MAKE) $(INSTRUMENTED) $(addprefix $(BUILD)/instrumented/bin/,carm carmd)

fuzz: instrumented
	$(MAKE) $(INSTRUMENTED) $(addprefix run-fuzzer/,$(FUZZERS) $(PARAVER_FUZZERS))

$(BUILD)/obj/libprograms.a: $(call objects_of,$(filter-out %/main.c,$(CLI_SOURCES) $(DAEMON_SOURCES)))
	rm -f $@
	$(AR) qcs $@ $^

$(addprefix $(BUILD)/fuzzers/,$(FUZZERS) wire_seeds): $(BUILD)/fuzzers/%: \
		$(BUILD)/obj/test/fuzz/%.c.o $(BUILD)/obj/libprograms.a $(COMMON)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(if $(filter $*,$(FUZZERS)),-fsanitize=fuzzer) -Wl,--as-needed $^ $(LIBS) \
		-l:libstdc++.so.6 -o $@

run-fuzzer/wire: $(BUILD)/fuzzers/wire_seeds
$(addprefix run-fuzzer/,$(FUZZERS)): run-fuzzer/%: $(BUILD)/fuzzers/%
	@rm -rf $<.corpus && mkdir $<.corpus
	@$(if $(filter wire,$*),cd $<.corpus && ../wire_seeds,cp test/fixtures/fuzz/$*/* $<.corpus)
	@$< -runs=$(FUZZ_RUNS) -seed=$(FUZZ_SEED) -max_len=4096 -timeout=10 -malloc_limit_mb=64 \
		-artifact_prefix=$<- $<.corpus 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

sanitize: sanitize-address sanitize-thread

sanitize-address: instrumented test-programs
	@test/sanitized $(BUILD) $(BUILD)/instrumented address

instrumented-thread:
	$(MAKE) BUILD=$(BUILD)/tsan CC=$(FUZZ_CC) CFLAGS='-O1 -g -fsanitize=thread' $(BUILD)/tsan/bin/carmd

sanitize-thread: instrumented-thread test-programs
	@test/sanitized $(BUILD) $(BUILD)/tsan thread
