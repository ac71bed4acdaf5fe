#!/usr/bin/env bats
# Programs whose remote shares follow from their code, measured by a four-node kernel.

load guest
load ../cli/known_answers

cases() {
    export KILO_ACCESSES=2000
    for setting in always never; do
        huge_pages "$setting"
        pinned record_known_answers "huge-$setting" MEMWATCH_RATE=4000
    done
    kernel_setting perf_event_paranoid 2
    pinned as_user record_known_answers paranoid-2
    kernel_setting perf_event_paranoid 3
    KILO_ACCESSES=4000 pinned as_user record_known_answers paranoid-3
}

setup_file() {
    in_guest cases
}

# check PREFIX SOURCE POINTS
check() {
    report_known_answers "$GUEST/$1"
    assert_json "$GUEST/$1-serial.json" ".run | .placement == \"measured\" and .nodes == 4 and .source == \"$2\""
    assert_known_answers "$GUEST/$1" "$3"
}

@test "measured shares are within 5 points with huge pages" {
    check huge-always timer 5
}

@test "measured shares are within 5 points without huge pages" {
    check huge-never timer 5
}

@test "an ordinary user measures within 10 points at perf_event_paranoid 2" {
    check paranoid-2 timer 10
}

@test "an ordinary user measures within 10 points at perf_event_paranoid 3" {
    check paranoid-3 signal 10
}
