# Embeds the page and its npm libraries in carmd, and in carm for HTML reports.
# daemon/dashboard/http/assets.c describes the layout.

WEB_LIBRARIES := node_modules/chart.js/dist/chart.umd.min.js node_modules/hammerjs/hammer.min.js \
	node_modules/chartjs-plugin-zoom/dist/chartjs-plugin-zoom.min.js
# The rules for paper override the others, so they come last.
WEB_STYLES := $(filter-out %/print.css,$(sort $(wildcard web/style/*.css))) web/style/print.css
WEB_FILES := $(sort $(shell find web -name '*.js' -o -name '*.html' -o -name '*.svg' \
	-o -path 'web/report/*.css'))
WEB_OBJECT := $(BUILD)/obj/web/assets.o

# The browser gets the dashboard's modules as one file. Where esbuild is not to be had, it asks for
# each in turn, and the page only opens more slowly.
ESBUILD ?= $(shell command -v esbuild)
WEB_MAIN := $(if $(ESBUILD),$(BUILD)/obj/web/main.js,web/main.js)

# $(call web_asset,PATH,FILES) serves the files as one, since each request delays the first plot.
web_asset = printf '.asciz "%s"\n' $(1); printf '.incbin "%s"\n.byte 10\n' $(2); echo '.byte 0';

$(BUILD)/bin/carm $(BUILD)/bin/carmd: $(WEB_OBJECT)

# The folders are prerequisites so that a removed file is noticed.
$(WEB_OBJECT): $(WEB_LIBRARIES) $(WEB_STYLES) $(WEB_FILES) $(WEB_MAIN) $(shell find web -type d) web/embed.mk
	@mkdir -p $(@D)
	@{ printf '.section .note.GNU-stack,"",%%progbits\n.section .rodata\n.globl web_assets\nweb_assets:\n'; \
		$(foreach file,$(filter-out web/main.js,$(WEB_FILES)),$(call web_asset,$(file:web/%=/%),$(file))) \
		$(call web_asset,/main.js,$(WEB_MAIN)) \
		$(call web_asset,/style.css,$(WEB_STYLES)) $(call web_asset,/libraries.js,$(WEB_LIBRARIES)) \
		echo '.byte 0'; } >$(@:.o=.s)
	$(CC) -c $(@:.o=.s) -o $@

$(BUILD)/obj/web/main.js: $(WEB_FILES) web/embed.mk
	$(ESBUILD) web/main.js --bundle --format=esm --minify --log-level=warning --outfile=$@

$(WEB_LIBRARIES):
	@echo "$@ is missing: the dashboard needs its npm packages." >&2
	@echo "Run scripts/setup, or 'npm ci --omit=dev', and then make again." >&2
	@exit 1
