TEST_TARGETS += $(BUILD)/tests/guest/pin_threads.so

$(BUILD)/tests/guest/pin_threads.so: tests/guest/pin_threads.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -fPIC -shared $< -ldl -o $@
