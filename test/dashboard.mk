# What the dashboard adds to the goals test and lint.

NODE_TOOLS := node_modules/.bin/eslint node_modules/.bin/tsc

test-programs: $(BUILD)/test/paced
$(BUILD)/test/paced: include/carm.h

.PHONY: lint-eslint lint-types

lint: lint-eslint lint-types

lint-eslint: node_modules/.bin/eslint
	$< --max-warnings 0 .

lint-types: node_modules/.bin/tsc
	$< --project tsconfig.json

$(NODE_TOOLS):
	@echo "$@ is missing. Run 'scripts/setup lint', or 'npm ci', and then make again." >&2
	@exit 1
