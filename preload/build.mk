ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
HAVE_ZYDIS ?= $(shell echo 'void *f = ZydisDecoderDecodeFull;' | \
	$(CC) $(CPPFLAGS) -include Zydis/Zydis.h -fsyntax-only -xc - 2>/dev/null && echo 1 || echo 0)
HAVE_ZYDIS := $(HAVE_ZYDIS)

PRELOAD_SOURCES = $(wildcard preload/*/*.c preload/arch/$(ARCH)/*.[cS])
PRELOAD_OBJECTS = $(addprefix $(BUILD)/,$(addsuffix .o,$(basename $(PRELOAD_SOURCES))))
# -fexceptions: clean-ups must run when operator new throws. No fortify: it renames functions that we wrap.
PRELOAD_CFLAGS = $(BASE_CFLAGS) -Ipreload -Ipreload/arch/$(ARCH) -DMW_HAVE_ZYDIS=$(HAVE_ZYDIS) \
	-fPIC -fvisibility=hidden -fexceptions -fno-plt -ftls-model=initial-exec -fno-strict-aliasing
PRELOAD_LDFLAGS = -shared -Wl,-z,defs,-z,now,-z,nodelete,--version-script=preload/exports.map
# libgcc_s comes first so that libunwind's _Unwind_* functions never serve the host's exceptions.
PRELOAD_LIBS = -Wl,--no-as-needed -lgcc_s -Wl,--as-needed -lunwind-$(ARCH) -lunwind -lnuma -ldl -lpthread

ifeq ($(HAVE_ZYDIS),1)
PRELOAD_LIBS += -lZydis
else
$(warning Zydis 4 not found: the timer and signal sources will give no data addresses; pebs and ibs still do)
endif

define compile_preload
	@mkdir -p $(@D)
	$(CC) $(PRELOAD_CFLAGS) $(CPPFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -MMD -MP -c $< -o $@
endef

$(BUILD)/preload/%.o: preload/%.c
	$(compile_preload)

$(BUILD)/preload/%.o: preload/%.S
	$(compile_preload)

$(BUILD)/libmemwatch.so: $(PRELOAD_OBJECTS) preload/exports.map
	$(CC) $(CFLAGS) $(PRELOAD_LDFLAGS) $(LDFLAGS) $(PRELOAD_OBJECTS) $(PRELOAD_LIBS) -o $@

-include $(PRELOAD_OBJECTS:.o=.d)
