$(PROGRAMS)/object_kinds: TEST_LIBS = -lnuma
$(PROGRAMS)/calls: TEST_LIBS = -lstdc++
$(PROGRAMS)/fortran_statics: TEST_FLAGS = -fopenmp
$(PROGRAMS)/harm_%: TEST_LIBS = -ldl -lrt
$(PROGRAMS)/harm_loader: TEST_LIBS = -ldl -Wl,--no-as-needed -L$(PROGRAMS)/plugins -learly '-Wl,-rpath,$$ORIGIN/plugins'
$(PROGRAMS)/harm_loader: $(PROGRAMS)/plugins/libearly.so

# The same programs, built another way.
$(PROGRAMS)/attribution-O0 $(PROGRAMS)/advice_shared-O0: TEST_FLAGS = -O0
$(PROGRAMS)/object_kinds-no-pie: TEST_FLAGS = -fno-pie -no-pie
$(PROGRAMS)/object_kinds-no-pie: TEST_LIBS = -lnuma
$(PROGRAMS)/call_paths-asan: TEST_FLAGS = -fsanitize=address
$(PROGRAMS)/call_paths-static: TEST_FLAGS = -static
VARIANTS = $(addprefix $(PROGRAMS)/,attribution-O0 object_kinds-no-pie call_paths-asan call_paths-static advice_shared-O0)

.SECONDEXPANSION:
$(VARIANTS): tests/programs/$$(firstword $$(subst -, ,$$(@F))).c tests/programs/scenario.h
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(TEST_FLAGS) $< $(TEST_LIBS) -o $@

PLUGIN_FLAGS = -shared -fPIC -Itests/programs '-Wl,-rpath,$$ORIGIN'

$(PROGRAMS)/plugins/lib%.so: tests/programs/plugins/%.c tests/programs/scenario.h
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(PLUGIN_FLAGS) $< -ldl -o $@

$(PROGRAMS)/plugins/lib%.so: tests/programs/plugins/%.cc tests/programs/scenario.h
	@mkdir -p $(@D)
	$(CXX) $(PROGRAM_CXXFLAGS) $(PLUGIN_FLAGS) $< -o $@

$(PROGRAMS)/plugins/libtwin_%.so: tests/programs/plugins/twin.c tests/programs/scenario.h
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(PLUGIN_FLAGS) -DTWIN=$* $< -ldl -o $@

TEST_TARGETS += $(VARIANTS) $(addprefix $(PROGRAMS)/plugins/lib,counter.so twin_one.so twin_two.so unwinding.so)
$(PROGRAMS)/advice_shared $(PROGRAMS)/advice_shared-O0: TEST_LIBS = -lnuma
$(PROGRAMS)/advice_stencil: TEST_FLAGS = -fopenmp
$(PROGRAMS)/plan_blocks: TEST_LIBS = -lnuma -Wl,--build-id=none
$(PROGRAMS)/unoptimised_containers: TEST_FLAGS = -O0
