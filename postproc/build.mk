POSTPROC_PACKAGES = glib-2.0 jansson libdw libelf zlib
POSTPROC_SOURCES = $(wildcard postproc/*.c postproc/*/*.c)
POSTPROC_OBJECTS = $(POSTPROC_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/postproc/page/assets.o
POSTPROC_CFLAGS := $(BASE_CFLAGS) -Ipostproc -DMW_MULTIARCH='"$(shell $(CC) -print-multiarch)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(POSTPROC_PACKAGES)))
POSTPROC_LIBS := $(shell $(PKG_CONFIG) --libs $(POSTPROC_PACKAGES)) -liberty -lm

$(BUILD)/postproc/%.o: postproc/%.c
	@mkdir -p $(@D)
	$(CC) $(POSTPROC_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/postproc/page/assets.o: postproc/page/assets.S $(wildcard postproc/page/*.js postproc/page/*.css)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/memwatch: $(POSTPROC_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(POSTPROC_LIBS) -o $@

-include $(POSTPROC_OBJECTS:.o=.d)
