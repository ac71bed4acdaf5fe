POSTPROC_PACKAGES = glib-2.0 jansson libdw libelf zlib
POSTPROC_SOURCES = $(wildcard postproc/*.c postproc/*/*.c)
POSTPROC_OBJECTS = $(POSTPROC_SOURCES:%.c=$(BUILD)/%.o)
POSTPROC_CFLAGS := $(BASE_CFLAGS) -Ipostproc -DMW_MULTIARCH='"$(shell $(CC) -print-multiarch 2>/dev/null)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(POSTPROC_PACKAGES)))
POSTPROC_LIBS := $(shell $(PKG_CONFIG) --libs $(POSTPROC_PACKAGES)) -liberty -lm

$(BUILD)/postproc/%.o: postproc/%.c
	@mkdir -p $(@D)
	$(CC) $(POSTPROC_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/memwatch: $(POSTPROC_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(POSTPROC_LIBS) -o $@

-include $(POSTPROC_OBJECTS:.o=.d)
