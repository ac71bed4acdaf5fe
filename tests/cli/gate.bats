#!/usr/bin/env bats
# memwatch diff on real builds and runs: the quick version of tests/bench/gate-accuracy.

load helpers
load gate
load workloads

setup() {
    enter_test_folder
    need_page_faults
}

# take EDIT-OR-FAULT: leaves a recording of that name.
take() {
    build_workload stencil "$1"
    record "$1" "stencil-$1/program"
}

@test "harmless edits keep each object's identity and pass" {
    take none
    report_json none --nodes 4
    for edit in O3 clang moved renamed; do
        take "$edit"
        judge 0 diff none.json "$edit"
        match=$([[ $edit == renamed ]] && echo similar || echo same)
        assert_json verdict.json "object(\"_table\", \"_field\").match == \"$match\""
        assert_json verdict.json 'object("make_scratch").match == "same"'
    done
}

@test "seeded faults fail, naming the object and its lines" {
    take none
    for fault in "${!CULPRITS[@]}"; do
        take "$fault"
        judge 1 diff none "$fault" --nodes 4
        assert_json verdict.json "any(.findings[]; .outcome == \"worse\" and
            (.subject | startswith(\"${CULPRITS[$fault]}\")) and (.lines | .first_touch and .hottest_access))"
    done
}

@test "twice the accesses to an object that is already remote and is the whole run fail" {
    record base MILLISECONDS=100 MEMWATCH_RATE=4000 "$PROGRAMS/known_answers" serial
    record new MILLISECONDS=200 MEMWATCH_RATE=4000 "$PROGRAMS/known_answers" serial
    judge 1 diff base new
    assert_json verdict.json '.findings[0] | .measure == "remote-count" and (.subject | test("serial_touch"))'
}

@test "interleaving an array that all threads share passes as a gain" {
    record base MEMWATCH_RATE=4000 "$EXAMPLES/lookup"
    record new MEMWATCH_RATE=4000 "$EXAMPLES/lookup" fixed
    judge 0 diff base new --nodes 4 --max-growth 1000
    assert_json verdict.json '.findings[0] | .outcome == "better" and .measure == "busiest-node"'
    assert_near verdict.json '.objects[0].remote_share_change.value' 0 0.12
}

@test "taking the padding away fails diff and a starting budget" {
    record padded MEMWATCH_RATE=2000 "$PROGRAMS/advice_counters" 4 fixed
    record packed MEMWATCH_RATE=2000 "$PROGRAMS/advice_counters" 4
    memwatch budget padded -o numa.budget
    judge 0 check padded --budget numa.budget
    judge 1 check packed --budget numa.budget
    assert_json verdict.json 'any(.findings[]; .measure == "false-sharing")'
    judge 1 diff padded packed
    assert_json verdict.json '.findings[0].measure == "false-sharing"'
}

@test "allocations of one function stay apart when another is put before them" {
    cp "$ROOT/examples/triad.c" .
    cc -O2 -g -pthread triad.c -o before
    sed -i 's/^    sums = malloc/    *(void *volatile *)\&steps = malloc(64);\n&/; s/ROUNDS = 60/ROUNDS = 61/' triad.c
    cc -O2 -g -pthread triad.c -o after
    record base ./before
    record new ./after
    judge 0 diff base new --max-growth 1000 --max-rise 100
    assert_json verdict.json '[.objects[] | select(.name | test("triad.c")) | .base and .new] | length >= 2 and all'
}
