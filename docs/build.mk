# Man pages, where scdoc is installed. A command's page is made from its --help, so the two cannot differ.
SCDOC ?= $(shell command -v scdoc)
MAN_NAMES = memwatch.1 $(patsubst postproc/cmd/%.c,memwatch-%.1,$(wildcard postproc/cmd/*.c))
MAN_PAGES := $(if $(SCDOC),$(addprefix $(BUILD)/man/,$(MAN_NAMES)))

$(BUILD)/man/memwatch.1: docs/man/memwatch.1.scd
	@mkdir -p $(@D)
	$(SCDOC) <$< >$@

$(BUILD)/man/memwatch-%.1: $(BUILD)/memwatch docs/man/from-help.awk
	@mkdir -p $(@D)
	$< $* --help >$@.help
	awk -v command=$* -f docs/man/from-help.awk $@.help >$@.scd
	$(SCDOC) <$@.scd >$@
