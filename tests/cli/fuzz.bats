#!/usr/bin/env bats
# A few seconds of each fuzz target, from its seeds. `make fuzz` runs them for longer.

load helpers

fuzz_briefly() {
    limited 120 log "$ROOT/tests/fuzz/run" "$1" work -seed=1 -max_total_time=2 || fail "$(tail -n 60 log.err)"
    assert_contains "$(cat log.err)" DONE
}

@test "event strings" {
    fuzz_briefly event_string
}

@test "recordings" {
    fuzz_briefly recording
}

@test "plans" {
    fuzz_briefly plan
}

@test "perf.data files" {
    fuzz_briefly perf_data
}
