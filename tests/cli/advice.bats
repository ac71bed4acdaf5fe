#!/usr/bin/env bats
# Diagnosis, advice and `show`.

load helpers
load advice

setup() {
    enter_test_folder
    need_page_faults
}

@test "partitions that one thread filled get parallel-init, and none once fixed" {
    check_labels parallel-init
    assert_json blocked.json '.objects[0].advice | .change.function == "shuffle" and .expected.remote_share < 0.05
        and .expected.busiest_node_share < 0.4'
}

@test "private blocks that another thread filled get allocate-local, and none once fixed" {
    check_labels allocate-local
}

@test "data that all write gets interleave, which leaves the remote share as it is" {
    check_labels interleave
    assert_json shared.json '.objects[0].advice.expected == {remote_share: 0.75, busiest_node_share: 0.25}'
    line=$(grep -n 'the store' "$ROOT/tests/programs/advice_ranks.c" | cut -d: -f1)
    assert_json ranks.json ".objects[0].advice.evidence | any(contains(\"advice_ranks.c:$line\"))"
}

@test "writes are seen in unoptimised code too" {
    record run "$PROGRAMS/advice_shared-O0" 4
    judge run interleave shared
}

@test "data that all only read gets replicate" {
    check_labels replicate
}

@test "false sharing gets pad, with the line, offsets, threads and source" {
    check_labels pad
    line=$(grep -n 'the culprit' "$ROOT/tests/programs/advice_counters.c" | cut -d: -f1)
    assert_json counters.json ".objects[0].advice.cache_line | (.address | test(\"^0x[0-9a-f]+[048c]0$\")) and
        [.fields[] | [.offset, .thread, .written, .frame.line]] == [range(4) | [8 * ., . + 1, true, $line]]"
}

@test "threads that leave their pages behind get pin" {
    (($(nproc) > 1)) || skip "it takes two CPUs to move a thread"
    check_labels pin
}

@test "true sharing, cached data and trifles get no advice" {
    check_labels none
}

@test "a run with too few samples gets no verdict" {
    record few MEMWATCH_RATE=30 "$PROGRAMS/advice_shared" 4
    report_json few
    assert_json few.json '.run.verdict.worth_acting == null and .objects[0].advice.pattern == "too-few-samples"'
}

@test "without placement only false sharing gets advice" {
    record counters MEMWATCH_SOURCE=signal "$PROGRAMS/advice_counters" 2
    report_json counters
    assert_advice counters.json pad
    record shared MEMWATCH_SOURCE=signal "$PROGRAMS/advice_shared" 2
    report_json shared
    [[ $(query shared.json .run.placement) == unknown ]] || return 0
    assert_json shared.json '.run.verdict.worth_acting == null and all(.objects[]; .advice.action == "none")'
}

@test "the text report opens with the verdict and ends an object with its advice" {
    record run "$PROGRAMS/advice_lookup" 4
    memwatch report run >report.txt
    assert_contains "$(sed -n 2p report.txt)" 'Verdict      Worth acting'
    assert_contains "$(<report.txt)" 'Advice       replicate.'
}

@test "show finds an object by rank, id or name, in a recording or a saved report" {
    NODES=4 profile run "$PROGRAMS/advice_global" 4
    memwatch show run 1 --nodes 4 >by-rank
    id=$(query run.json '.objects[0].id')
    for object in "$id" "${id^^}" "${id:0:8}" field ' fiel '; do
        memwatch show run "$object" --nodes 4 | cmp - by-rank
    done
    memwatch show run.json field | cmp - by-rank
    assert_contains "$(<by-rank)" '| field[first + random_below(&state, length)] ^= i;'
    assert_contains "$(<by-rank)" "page's node  |00000000000000000000000000000000|"
    assert_contains "$(<by-rank)" 'Samples over time'
    grep -Eq '^ +1 +1  \|[.:*#]+ {24,}\| +[0-9]+ +100%$' by-rank
}

@test "show refuses an object that is absent or ambiguous" {
    record run "$PROGRAMS/plan_blocks" 200
    for object in 0 999 nothing ''; do
        run memwatch show run "$object"
        assert_status 2
        assert_contains "$output" "there is no object '$object'"
    done
    run memwatch show run plan_blocks.c
    assert_status 2
    assert_contains "$output" 'fits 4 objects; give a rank: '
}
