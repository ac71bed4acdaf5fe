# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; FUZZERS=perf_data picks some.
.PHONY: fuzz fuzzers

FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
TEST_TARGETS += fuzzers

fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang-22 CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZERS:%=$(BUILD)/fuzz/%-fuzzer)

fuzz: test-programs
	@for target in $(FUZZERS); do \
		MW_BUILD=$(abspath $(BUILD)) tests/fuzz/run $$target $(BUILD)/fuzz/$$target-work \
			-max_total_time=$(FUZZ_SECONDS) || exit; \
	done

define link_fuzzer
	$(CC) $(1) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer -MMD -MP -MF $@.d $(filter %.c %.o %.a,$^) $(2) -o $@
endef

$(BUILD)/event_string-fuzzer: $(BUILD)/preload/source/event_string.o $(BUILD)/preload/source/pmu.o
$(BUILD)/plan-fuzzer: $(BUILD)/preload/plan/parse.o
$(BUILD)/event_string-fuzzer $(BUILD)/plan-fuzzer: $(BUILD)/%-fuzzer: tests/fuzz/%.c $(BUILD)/preload/os/text.o
	$(call link_fuzzer,$(PRELOAD_CFLAGS))

$(BUILD)/%-fuzzer: tests/fuzz/%.c $(BUILD)/tests/postproc.a
	$(call link_fuzzer,$(POSTPROC_CFLAGS),$(POSTPROC_LIBS))

tidy/tests/fuzz/event_string.c tidy/tests/fuzz/plan.c: TIDY_FLAGS = $(PRELOAD_CFLAGS)

-include $(wildcard $(BUILD)/*-fuzzer.d)
