# The programs that test the runtime as a guest, and with children.

GUEST_PROGRAMS := $(addprefix $(BUILD)/test/,guest guest_regions children children_marked)

test-programs: $(GUEST_PROGRAMS)
$(GUEST_PROGRAMS): test/e2e/programs/scenario.h
$(BUILD)/test/guest: private PROGRAM_CFLAGS += -fno-builtin
$(BUILD)/test/children_marked: test/e2e/programs/children.c
	$(LINK_PROGRAM) -DMARKED
