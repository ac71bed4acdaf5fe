STANDIN = $(BUILD)/tests/standin
STANDIN_OBJECTS = $(addprefix $(STANDIN)/,kernel.o machine.o processor.o)
STANDIN_WRAPS = $(shell sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' tests/standin/kernel.c)
TEST_TARGETS += $(addprefix $(STANDIN)/,libmemwatch.so workload pfm_encode)

$(STANDIN)/%.o: tests/standin/%.c
	$(compile_preload)

$(STANDIN)/libmemwatch.so: $(PRELOAD_OBJECTS) $(STANDIN_OBJECTS) preload/exports.map
	sed 's/^global:/& memwatch_standin_*;/' preload/exports.map >$(@D)/exports.map
	$(CC) $(CFLAGS) $(subst preload/,$(@D)/,$(PRELOAD_LDFLAGS)) $(STANDIN_WRAPS) $(LDFLAGS) \
		$(filter %.o,$^) $(PRELOAD_LIBS) -o $@

$(STANDIN)/pfm_encode: TEST_LIBS = -lpfm
$(STANDIN)/workload: TEST_FLAGS = -O0
$(STANDIN)/workload $(STANDIN)/pfm_encode: $(STANDIN)/%: tests/standin/%.c tests/standin/standin.h
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(TEST_FLAGS) $< $(TEST_LIBS) -o $@

tidy/tests/standin/%: TIDY_FLAGS = $(PRELOAD_CFLAGS)

-include $(STANDIN_OBJECTS:.o=.d)
