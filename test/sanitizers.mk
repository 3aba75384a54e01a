# The runtime and the sender under ASan and UBSan, as a part of the goal sanitize. It takes gcc's,
# whose ASan is a shared library that needs no C++.

SANITIZED := $(abspath $(BUILD))/sanitized
SANITIZED_SUPPORT := $(addprefix $(SANITIZED)/,address_options.so address.o undefined.o)

# In the program, these four names would be libc's unchecked functions.
SANITIZED_CPPFLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-U_FORTIFY_SOURCE $(foreach name,memcpy memmove memset snprintf,-D$(name)=__interceptor_$(name))
SANITIZED_WRAPS := libraries_find_foreign_runtime memory_release __asan_handle_no_return
SANITIZED_LDFLAGS := -Wl,--no-as-needed $(SANITIZED_SUPPORT) -lasan \
	$(foreach name,$(SANITIZED_WRAPS),-Xlinker --wrap=$(name))
# The runtime uses nothing of these, which would take as long to compile as all that it does use.
SANITIZED_COMMON := $(filter-out common/paraver/% common/store/% common/analysis/% common/files/%,$(COMMON_SOURCES))

.PHONY: sanitized-runtime sanitize-runtime

$(SANITIZED)/%.o: test/sanitizers/%.c
	@mkdir -p $(@D)
	gcc $(REQUIRED_CFLAGS) -O2 -DREPORT_FILE='"$(SANITIZED)/report"' -c $< -o $@
$(SANITIZED)/address_options.so: $(SANITIZED)/address_options.o
	gcc -shared $< -o $@

# It is linked anew, since the inner make does not know of the files that it is linked with.
sanitized-runtime: $(SANITIZED_SUPPORT)
	@rm -f $(SANITIZED)/lib/*
	$(MAKE) BUILD=$(SANITIZED) CC=gcc CFLAGS='-O1 -g1' CPPFLAGS='$(SANITIZED_CPPFLAGS)' \
		LDFLAGS='$(SANITIZED_LDFLAGS)' COMMON_SOURCES='$(SANITIZED_COMMON)' \
		$(SANITIZED)/lib/libcarm_preload.so

sanitize: sanitize-runtime

sanitize-runtime: sanitized-runtime test-programs
	@test/sanitized_runtime $(BUILD) $(SANITIZED)

tidy/test/sanitizers/%: TIDY_FLAGS += -DREPORT_FILE='"report"'
lint-shell: SHELL_SCRIPTS += test/sanitized_runtime
