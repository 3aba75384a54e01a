# What the dashboard adds to the goals test and lint.

NODE_TOOLS := node_modules/.bin/eslint node_modules/.bin/tsc

test-programs: $(BUILD)/test/paced $(BUILD)/test/shifting_load
$(BUILD)/test/paced $(BUILD)/test/shifting_load: include/carm.h
$(BUILD)/test/shifting_load: private PROGRAM_CFLAGS += -fopenmp

$(BUILD)/test/unit/timeline_test: $(call objects_of,daemon/collector/timeline.c daemon/collector/timeline_file.c)

.PHONY: lint-eslint lint-types

lint: lint-eslint lint-types

lint-eslint: node_modules/.bin/eslint
	$< --max-warnings 0 .

lint-types: node_modules/.bin/tsc
	$< --project tsconfig.json

$(NODE_TOOLS):
	@echo "$@ is missing. Run 'scripts/setup lint', or 'npm ci', and then make again." >&2
	@exit 1
