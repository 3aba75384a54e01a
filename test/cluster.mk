# Clusters and faults: the programs that their tests use, and the goals fuzz and sanitize.

WIRE_PROGRAMS := $(BUILD)/test/simulated_ranks $(BUILD)/test/faulty_client

test-programs: $(WIRE_PROGRAMS) $(BUILD)/test/job
bench: $(BUILD)/test/simulated_ranks $(BUILD)/test/job
$(BUILD)/test/job: test/e2e/programs/scenario.h
$(WIRE_PROGRAMS): $(COMMON)
$(WIRE_PROGRAMS): private PROGRAM_LIBS = -Wl,--as-needed $(COMMON) $(LIBS)
