.PHONY: examples

EXAMPLE_FLAGS = -O2 -g -Wall -Wextra $(WERROR)

examples: $(addprefix $(BUILD)/,$(basename $(wildcard examples/*.c examples/*.cc)))

$(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(CC) $(EXAMPLE_FLAGS) -pthread $< -Wl,--as-needed -lnuma -o $@

$(BUILD)/examples/%: examples/%.cc
	@mkdir -p $(@D)
	$(CXX) $(EXAMPLE_FLAGS) -fopenmp $< -o $@
