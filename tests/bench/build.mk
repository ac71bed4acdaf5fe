bench: $(BUILD)/tests/bench/large_recording $(BUILD)/tests/bench/events_only.so

$(BUILD)/tests/bench/large_recording: tests/bench/large_recording.c $(filter-out %/main.o,$(POSTPROC_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(POSTPROC_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIE -pie $^ $(POSTPROC_LIBS) -o $@

$(BUILD)/tests/bench/events_only.so: tests/bench/events_only.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -shared -fPIC $< -ldl -o $@
