# Embeds the page and its npm libraries in carmd. daemon/http/assets.c describes the layout.

WEB_LIBRARIES := node_modules/chart.js/dist/chart.umd.min.js node_modules/hammerjs/hammer.min.js \
	node_modules/chartjs-plugin-zoom/dist/chartjs-plugin-zoom.min.js
WEB_FILES := $(sort $(shell find web -name '*.js' -o -name '*.css' -o -name '*.html' -o -name '*.svg'))
WEB_OBJECT := $(BUILD)/obj/web/assets.o

web_path = $(if $(filter web/%,$(1)),$(1:web/%=/%),/lib/$(notdir $(1)))

$(BUILD)/bin/carmd: $(WEB_OBJECT)

# The folders are prerequisites so that a removed file is noticed.
$(WEB_OBJECT): $(WEB_LIBRARIES) $(WEB_FILES) $(shell find web -type d) web/embed.mk
	@mkdir -p $(@D)
	@{ printf '.section .note.GNU-stack,"",%%progbits\n.section .rodata\n.globl web_assets\nweb_assets:\n'; \
		printf '.asciz "%s"\n.incbin "%s"\n.byte 0\n' \
			$(foreach file,$(WEB_FILES) $(WEB_LIBRARIES),$(call web_path,$(file)) $(file)); \
		echo '.byte 0'; } >$(@:.o=.s)
	$(CC) -c $(@:.o=.s) -o $@

$(WEB_LIBRARIES):
	@echo "$@ is missing: the dashboard needs its npm packages." >&2
	@echo "Run scripts/setup, or 'npm ci --omit=dev', and then make again." >&2
	@exit 1
