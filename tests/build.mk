# Rules that only some tests need go in tests/<folder>/build.mk. To give one program its own flags:
#   $(PROGRAMS)/name: TEST_FLAGS = -O0
#   $(PROGRAMS)/name: TEST_LIBS = -lnuma
# Add other things that the tests need built to TEST_TARGETS.
.PHONY: test test-programs postproc-units bench

PROGRAMS = $(BUILD)/tests/programs
UNITS = $(BUILD)/tests/unit
ifeq ($(origin FC),default)
FC = gfortran
endif

# Known answers depend on the code generated, so these programs ignore CFLAGS.
PROGRAM_FLAGS = -O2 -g -Wall -Wextra $(WERROR) -pthread
PROGRAM_CFLAGS = -std=gnu23 -D_GNU_SOURCE -Iinclude $(PROGRAM_FLAGS)
PROGRAM_CXXFLAGS = -std=gnu++23 -Iinclude $(PROGRAM_FLAGS)
PROGRAM_SOURCES = $(wildcard $(addprefix tests/programs/*.,c cc f90))

$(PROGRAMS)/%: tests/programs/%.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(TEST_FLAGS) -MMD -MP -MF $@.d $< $(TEST_LIBS) -o $@

$(PROGRAMS)/%: tests/programs/%.cc
	@mkdir -p $(@D)
	$(CXX) $(PROGRAM_CXXFLAGS) $(TEST_FLAGS) -MMD -MP -MF $@.d $< $(TEST_LIBS) -o $@

$(PROGRAMS)/%: tests/programs/%.f90
	@mkdir -p $(@D)
	$(FC) $(PROGRAM_FLAGS) -J $(@D) $(TEST_FLAGS) $< $(TEST_LIBS) -o $@

# tests/unit/preload_*.c test the preload, the rest the postprocessor. A test takes from its archive only
# what it calls, so it can define a stand-in for any other file.
PRELOAD_UNIT_SOURCES = $(wildcard tests/unit/preload_*.c)
POSTPROC_UNIT_SOURCES = $(filter-out $(PRELOAD_UNIT_SOURCES),$(wildcard tests/unit/*.c))

# Without the wrappers, which would replace the test's own malloc.
$(BUILD)/tests/preload.a: $(filter-out $(BUILD)/preload/hooks/%,$(PRELOAD_OBJECTS))
$(BUILD)/tests/postproc.a: $(filter-out $(BUILD)/postproc/main.o,$(POSTPROC_OBJECTS))
$(BUILD)/tests/preload.a $(BUILD)/tests/postproc.a:
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

define link_unit
	@mkdir -p $(@D)
	$(CC) $(1) $(CPPFLAGS) $(CFLAGS) $(TEST_FLAGS) -MMD -MP -MF $@.d $(LDFLAGS) \
		$< $(filter %.o,$^) $(filter %.a,$^) $(2) $(TEST_LIBS) -lcmocka -o $@
endef

$(UNITS)/preload_%: tests/unit/preload_%.c $(BUILD)/tests/preload.a
	$(call link_unit,$(PRELOAD_CFLAGS),$(PRELOAD_LIBS))

$(UNITS)/%: tests/unit/%.c $(BUILD)/tests/postproc.a
	$(call link_unit,$(POSTPROC_CFLAGS),$(POSTPROC_LIBS))

TEST_TARGETS = $(addprefix $(BUILD)/,$(basename $(PROGRAM_SOURCES) $(PRELOAD_UNIT_SOURCES)))

include tests/lint.mk
include $(wildcard tests/*/build.mk)
-include $(wildcard $(PROGRAMS)/*.d $(UNITS)/*.d)

postproc-units: $(POSTPROC_UNIT_SOURCES:%.c=$(BUILD)/%)
test-programs: all examples postproc-units $(TEST_TARGETS)

# make test SUITES='unit tests/cli/diff.bats' runs only those.
test: test-programs
	@MW_BUILD=$(abspath $(BUILD)) tests/run $(SUITES)

BENCHMARKS = $(shell find tests/bench -maxdepth 1 -type f -perm -u+x | sort)

bench: test-programs
	@for benchmark in $(BENCHMARKS); do \
		echo "== $$benchmark"; MW_BUILD=$(abspath $(BUILD)) $$benchmark || exit; \
	done
