# The programs for the tests that fail the runtime's allocations and writes.

FAILING := $(BUILD)/test/failing

.PHONY: runtime-fault-programs

test-programs: runtime-fault-programs
runtime-fault-programs: $(addprefix $(BUILD)/test/,fail_nth under_failures under_failures_regions) \
	$(FAILING)/bin/carm $(FAILING)/bin/carmd $(FAILING)/lib/libcarm_preload.so

$(BUILD)/test/fail_nth $(BUILD)/test/failing_malloc.so: test/e2e/programs/failures.h
$(BUILD)/test/under_failures $(BUILD)/test/under_failures_regions: test/e2e/programs/scenario.h
$(BUILD)/test/under_failures_regions: test/e2e/programs/under_failures.c
	$(LINK_PROGRAM) -DREGIONS

# carm takes the runtime that lies beside it.
$(FAILING)/bin/%: $(BUILD)/bin/%
	install -D $< $@

# The product's own objects, with one more library to load.
$(FAILING)/lib/libcarm_preload.so: $(call objects_of,$(PRELOAD_SOURCES)) $(COMMON) \
		$(BUILD)/test/failing_malloc.so preload/hooks/exports.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--gc-sections -Wl,-z,now -Wl,-z,nodelete \
		-Wl,--version-script=preload/hooks/exports.map \
		-Wl,-e,_start "$$($(CC) -print-file-name=Scrt1.o)" $(abspath $(filter-out %.map,$^)) \
		-ldl -pthread -o $@
