TEST_TARGETS += $(BUILD)/tests/guest/pin_threads.so

$(BUILD)/tests/guest/pin_threads.so: tests/guest/pin_threads.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -fPIC -shared $< -ldl -o $@

$(PROGRAMS)/place_openmp: TEST_FLAGS = -fopenmp
$(PROGRAMS)/place_policies: TEST_LIBS = -lnuma
$(PROGRAMS)/workload_stencil: TEST_FLAGS = -fopenmp
