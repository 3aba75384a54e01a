# The goals install, uninstall, dist, deb and portable. docs/installing.md describes them.

PREFIX ?= /usr/local
PACKAGING := scripts/packaging
VERSION := $(shell sed -n 's/.*CARM_VERSION "\(.*\)"/\1/p' common/base/version.h)

# What the programs hold of other people's code, with its licences.
BUNDLED_PACKAGES := $(sort $(foreach file,$(WEB_LIBRARIES),$(word 2,$(subst /, ,$(file)))))
BUNDLED_LICENSES := $(BUNDLED_PACKAGES:%=node_modules/%/LICENSE.md)

# The scripts get these through the environment, so that a path may hold any character.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
install dist deb portable: export CARM_BUILD := $(BUILD)
install dist deb portable: export CARM_VERSION := $(VERSION)
install deb: export BUNDLED_LICENSES := $(BUNDLED_LICENSES)

.PHONY: install uninstall dist deb portable

install: all
	@$(PACKAGING)/install

uninstall:
	@$(PACKAGING)/uninstall

dist: $(WEB_LIBRARIES)
	@$(PACKAGING)/make-dist $(WEB_LIBRARIES) $(BUNDLED_LICENSES)

deb: all
	@CC='$(CC)' $(PACKAGING)/make-deb

portable: $(WEB_LIBRARIES)
	@MAKE='$(MAKE)' $(PACKAGING)/portable/build

# The portable build's runner for carm benchmark, which takes its kernels from a library. The one
# that it is linked with here gives only the names. The flags are those in cli/bench/process/program.c.
$(BUILD)/runner: $(RUNNER_SOURCE) $(PACKAGING)/packaging.mk
	@mkdir -p $(BUILD)/obj
	echo 'void *carm_kernels[1];' | $(CC) -shared -fPIC -x c - -o $(BUILD)/obj/kernels.so
	$(CC) -std=gnu11 -O1 -falign-loops=32 -pthread -fPIC -pie -rdynamic $(RUNNER_SOURCE) \
		-L$(BUILD)/obj -l:kernels.so -o $@

.PHONY: lint-recipes
lint: lint-recipes

lint-recipes:
	flake8 --max-line-length 100 $(PACKAGING)/spack_repo
	mypy --cache-dir $(BUILD)/mypy --disallow-untyped-defs --ignore-missing-imports \
		--no-site-packages $(PACKAGING)/spack_repo/carm/packages/carm/package.py

SHELL_SCRIPTS := $(filter-out $(PACKAGING) $(PACKAGING)/%,$(SHELL_SCRIPTS)) \
	$(wildcard test/portable/*.bats) $(PACKAGING)/completion.bash \
	$(shell find $(PACKAGING) -type f -perm -u+x)
