#!/usr/bin/env bats
# The self-test on real nodes, and pages whose node the kernel will not tell.

load guest

cases() {
    huge_pages never
    kernel_setting numa_balancing 1
    kernel_setting perf_event_paranoid 2
    cp "$MEMWATCH" "$PRELOAD" /dev/shm # the checkout may be in a private folder
    as_user /dev/shm/memwatch doctor --self-test >self-test 2>&1
    record hidden "$PROGRAMS/hidden_pages"
}

setup_file() {
    in_guest cases
}

@test "an ordinary user's self-test measures the known answer" {
    log=$(tr -s ' \n' ' ' <"$GUEST/self-test")
    assert_contains "$log" "Source timer Placement measured"
    assert_contains "$log" "The self-test passed"
}

@test "with NUMA balancing on, pages that move_pages misreports never count as local" {
    report_json "$GUEST/hidden"
    assert_json "$GUEST/hidden.json" '.run.placement == "measured"'
    assert_json "$GUEST/hidden.json" 'object("map_far") | .samples > 50 and .local == 0 and .remote > 0'
}
