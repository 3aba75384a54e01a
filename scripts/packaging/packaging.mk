# The goals install, uninstall, dist and deb. docs/installing.md describes them.

PREFIX ?= /usr/local
PACKAGING := scripts/packaging
VERSION := $(shell sed -n 's/.*CARM_VERSION "\(.*\)"/\1/p' common/base/version.h)

# What the programs hold of other people's code, with its licences.
BUNDLED_PACKAGES := $(sort $(foreach file,$(WEB_LIBRARIES),$(word 2,$(subst /, ,$(file)))))
BUNDLED_LICENSES := $(BUNDLED_PACKAGES:%=node_modules/%/LICENSE.md)

# The scripts get these through the environment, so that a path may hold any character.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
install dist deb: export CARM_BUILD := $(BUILD)
install dist deb: export CARM_VERSION := $(VERSION)
install deb: export BUNDLED_LICENSES := $(BUNDLED_LICENSES)

.PHONY: install uninstall dist deb

install: all
	@$(PACKAGING)/install

uninstall:
	@$(PACKAGING)/uninstall

dist: $(WEB_LIBRARIES)
	@$(PACKAGING)/make-dist $(WEB_LIBRARIES) $(BUNDLED_LICENSES)

deb: all
	@CC='$(CC)' $(PACKAGING)/make-deb

SHELL_SCRIPTS := $(filter-out $(PACKAGING) $(PACKAGING)/%,$(SHELL_SCRIPTS)) \
	$(PACKAGING)/completion.bash $(shell find $(PACKAGING) -type f -perm -u+x)
