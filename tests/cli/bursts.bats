#!/usr/bin/env bats
# Threads that switch often are sampled in bursts, and get as many samples as their work earns.

load helpers

setup() {
    enter_test_folder
    need_page_faults
    (($(</proc/sys/kernel/perf_event_max_sample_rate) >= 16000)) || skip "this kernel would throttle bursts"
}

# Leaves SCENARIO.json, and in SCENARIO.gaps the microseconds between the samples of the busiest thread.
take_turns() {
    profile "$1" MEMWATCH_SOURCE=timer "$PROGRAMS/switching" "$1"
    "$PROGRAMS/list_samples" "$1"/*/*/*-t*.mw >samples
    awk 'NR == FNR { if (++count[$1] > count[busiest]) busiest = $1; next }
        $1 == busiest { if (last) print int(($2 - last) * 1e6); last = $2 }' samples samples >"$1.gaps"
    assert_json "$1.json" '.run.complete, (through("switching") / through("steady") | . > 0.7 and . < 1.4)'
    (($(tail -n 100 "$1.gaps" | awk '$1 < 500' | wc -l) < 20)) || fail "the bursts did not end"
}

@test "a thread is sampled in bursts while it switches often, and its share stays true" {
    take_turns plainly
    (($(awk '$1 < 500' plainly.gaps | wc -l) > 50)) || fail "there were no bursts"
}

@test "sampling goes on when a fork and a change of user come amid bursts" {
    take_turns interrupted
}
