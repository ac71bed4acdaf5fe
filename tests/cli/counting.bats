#!/usr/bin/env bats
# Accesses counted from the loop counters in timer samples, against the true counts.

load helpers

setup() {
    enter_test_folder
    need_page_faults
}

# counts_hold COMPILER FLAG...
counts_hold() {
    local variable accesses
    "$@" -g "$ROOT/tests/programs/counted_loops.c" -o program
    ./program >truth
    profile run MEMWATCH_RATE=10000 ./program
    while read -r variable accesses; do
        assert_near run.json ".objects[] | select(.variable == \"$variable\") | .counted.accesses / $accesses" 1 0.25
    done <truth
    assert_json run.json '.objects[] | select(.variable == "chased") | .counted.samples < .samples / 2'
}

@test "plain loops are counted" {
    counts_hold gcc -O2
    assert_json run.json '.objects[0].compiler | test("GNU C.*-O2")'
    run memwatch show run "$(query run.json '.objects[] | select(.variable == "walked") | .id')"
    assert_contains "$output" "accesses or more, in the loops that have"
}

@test "vectorised and unrolled loops give the same counts" {
    counts_hold gcc -O3 -funroll-loops
}

@test "so do loops that prefetch" {
    counts_hold gcc -O2 -DPREFETCH
}

@test "so do clang's" {
    counts_hold clang -O2
}

@test "so do loops that call a function" {
    counts_hold gcc -O2 -fno-inline
}

@test "so do gathers" {
    grep -qw avx2 /proc/cpuinfo || skip "the processor has no AVX2"
    counts_hold gcc -O3 -mavx2 -mtune=skylake
}
