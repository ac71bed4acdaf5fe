#!/usr/bin/env bats
# Programs whose remote shares follow from their code, measured by a four-node kernel.

load guest

cases() {
    for setting in always never; do
        huge_pages "$setting"
        MILLISECONDS=200 pinned record_known_answers "huge-$setting" MEMWATCH_RATE=6000
    done
    kernel_setting perf_event_paranoid 2
    as_user pinned record_known_answers paranoid-2 MEMWATCH_RATE=4000
    kernel_setting perf_event_paranoid 3
    MILLISECONDS=400 as_user pinned record_known_answers paranoid-3

    balance_eagerly
    MILLISECONDS=500 as_user pinned record balanced-signal "$PROGRAMS/known_answers" shared
    MILLISECONDS=200 pinned record balanced-timer MEMWATCH_RATE=4000 "$PROGRAMS/known_answers" shared
    grep numa_hint_faults /proc/vmstat >hint-faults
}

# The kernel makes pages inaccessible to see who uses them, and some versions' move_pages then denies them.
balance_eagerly() {
    local settings=/sys/kernel/debug/sched/numa_balancing
    mount -t debugfs debugfs /sys/kernel/debug
    echo 10 | tee "$settings"/scan_{delay,period_min,period_max}_ms
    kernel_setting numa_balancing 1
}

setup_file() {
    in_guest cases balance_eagerly
}

# check PREFIX SOURCE POINTS
check() {
    report_known_answers "$GUEST/$1"
    assert_json "$GUEST/$1-serial.json" ".run | .placement == \"measured\" and .nodes == 4 and .source == \"$2\""
    assert_known_answers "$GUEST/$1" "$3" even_remote_percent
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

# Every node uses every page, so the truth is 75% wherever the kernel moves them.
@test "with NUMA balancing on, pages without an answer do not count as local" {
    awk '$1 == "numa_hint_faults" { exit $2 < 1000 }' "$GUEST/hint-faults"
    for source in timer signal; do
        report_json "$GUEST/balanced-$source"
        assert_json "$GUEST/balanced-$source.json" 'object("shared_by_all") | .local + .remote + .unplaced == .samples'
        assert_near "$GUEST/balanced-$source.json" 'object("shared_by_all") | remote_percent' 75 10
    done
}
