# The programs for the tests of whole programs. The top Makefile includes this after tests.mk.
ifeq ($(ARCH),x86_64)
test-programs: $(addprefix $(TEST)/,whole names templates) \
	$(if $(shell $(PKG_CONFIG) --exists fftw3 && echo yes),$(TEST)/fftw)
bench: $(TEST)/whole
endif

$(TEST)/whole: $(PROGRAMS)/whole_kernels.S $(PROGRAMS)/scenario.h
$(TEST)/fftw: private PROGRAM_LIBS := -lfftw3

$(TEST)/libnames.so: $(PROGRAMS)/names.cpp
	mkdir -p $(@D) && $(CXX) $(PROGRAM_CFLAGS) -DOTHER_FILE -shared -fPIC $< -o $@
$(TEST)/names: $(PROGRAMS)/names.cpp $(TEST)/libnames.so
	$(CXX) $(PROGRAM_CFLAGS) $< $(abspath $(TEST))/libnames.so -o $@
$(TEST)/templates: LINKER = $(CXX)
$(TEST)/templates: $(PROGRAMS)/templates.cpp
	$(LINK_PROGRAM)
