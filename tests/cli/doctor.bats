#!/usr/bin/env bats

load helpers
load ../standin/machines

# memwatch preloads the library that lies beside it.
use_standin() {
    cp "$MEMWATCH" "$PRELOAD" .
    MEMWATCH=$PWD/memwatch
}

@test "doctor lists every source, and the default is one that works" {
    mkdir tmp
    TMPDIR=$PWD/tmp limited 120 log "$MEMWATCH" doctor
    [[ $(grep -cE '^  (pebs|ibs|timer|signal) +(yes|no) +[a-z]' log) == 4 ]]
    default=$(awk '$1 == "Source" { print $2 }' log)
    grep -E "^  $default +yes" log
    [[ ! -s log.err ]]
    rmdir tmp
}

@test "doctor gives the fix for refused perf events" {
    PARANOID=3 machine skylake
    use_standin
    limited 120 log "$MEMWATCH" doctor
    assert_contains "$(tr -s "\n " " " <log)" "timer no perf events are refused (perf_event_paranoid is 3)"
    assert_contains "$(tr -s "\n " " " <log)" "sysctl kernel.perf_event_paranoid=2"
    grep -E '^  signal +yes' log
}

@test "the self-test passes on this machine" {
    limited 120 log "$MEMWATCH" doctor --self-test || fail "$(cat log log.err)"
    grep -E '^  ok +far buffer, samples' log
}

@test "the self-test fails on a source that opens and then delivers nothing" {
    machine skylake
    use_standin
    run limited 120 log "$MEMWATCH" doctor --self-test
    assert_status 1
    grep -E '^  FAIL +far buffer, samples: 0' log
}

@test "a source that cannot start is an error, with its reason" {
    machine zen4 swfilt
    use_standin
    run memwatch doctor --self-test --source pebs
    assert_status 2
    assert_contains "$output" "source pebs cannot be tested: the kernel lists no mem-loads event"
}
