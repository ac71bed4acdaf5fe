# `make lint` checks all code. `make tidy/FILE` runs clang-tidy on one file.
.PHONY: lint lint-format lint-shell lint-js lint-tidy

CODE_FOLDERS = include preload postproc tests examples
find_code = $(sort $(shell find $(CODE_FOLDERS) -name '$(1)'))
C_FILES = $(call find_code,*.c) $(call find_code,*.cc)
JS_FILES = $(filter postproc/%,$(call find_code,*.js))
SHELL_FILES = $(call find_code,*.bash) $(call find_code,*.bats) \
	$(filter-out %.bats,$(shell grep -rlIE '^.!/.*\b(ba)?sh$$' .ci $(CODE_FOLDERS)))
OTHER_ARCH_FILES = $(filter-out preload/arch/$(ARCH)/%,$(wildcard preload/arch/*/*.c))

lint: lint-format lint-shell lint-js lint-tidy

lint-format:
	@clang-format-22 --dry-run --Werror $(C_FILES) $(call find_code,*.h)

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(sort $(SHELL_FILES))

TSC = .ci/node_modules/.bin/tsc

$(TSC): .ci/package-lock.json
	npm ci --prefix .ci --engine-strict --silent

lint-js: $(TSC)
	$(TSC) --allowJs --checkJs --noEmit --strict --target es2024 $(JS_FILES)

lint-tidy: $(addprefix tidy/,$(filter-out $(OTHER_ARCH_FILES),$(C_FILES)))

TIDY_FLAGS = $(POSTPROC_CFLAGS)
tidy/preload/% tidy/tests/unit/preload_%: TIDY_FLAGS = $(PRELOAD_CFLAGS)
tidy/examples/%.c tidy/tests/guest/%.c tidy/tests/programs/%.c: TIDY_FLAGS = $(PROGRAM_CFLAGS) -fopenmp
tidy/%.cc: TIDY_FLAGS = $(PROGRAM_CXXFLAGS) -fopenmp -fsized-deallocation

# With its default of 225,000 steps for each function the analyzer takes several times as long.
ANALYZER_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=30000

tidy/%: %
	@clang-tidy-22 --quiet $< -- $(TIDY_FLAGS) $(CPPFLAGS) $(ANALYZER_FLAGS) -fno-caret-diagnostics
