#!/usr/bin/env bats
# Accesses whose address the sampled registers do not hold.

load helpers
load advice

setup() {
    enter_test_folder
    need_page_faults
}

need_gathers() {
    grep -qw avx2 /proc/cpuinfo || skip "the processor has no AVX2"
}

@test "a gather through loaded indices is put down to its table" {
    need_gathers
    record run MEMWATCH_RATE=2000 "$PROGRAMS/gathers" 4
    judge run replicate read-mostly
    assert_json run.json '.objects[0].bytes == 67108864 and .objects[0].samples > .run.samples / 2'
}

@test "a gather through stepped indices is followed to each worker's part" {
    need_gathers
    record run MEMWATCH_RATE=2000 INDICES=stepped "$PROGRAMS/gathers" 4
    judge run parallel-init partitioned
}

@test "a run whose accesses mostly have no address gets no clean verdict, from report or diff" {
    need_gathers
    record run MEMWATCH_RATE=2000 INDICES=rounded "$PROGRAMS/gathers" 4
    report_json run
    line=$(grep -n 'the lost one' "$ROOT/tests/programs/gathers.c" | cut -d: -f1)
    assert_json run.json ".run | .verdict.worth_acting != false and .unresolved.samples > .samples / 2
        and .unresolved.most_at.line == $line"
    run memwatch report run
    assert_contains "$output" "gathers.c:$line"
    run memwatch diff run run.json
    ((status == 3))
    assert_contains "$output" "are accesses whose address"
}

@test "unoptimised containers are followed through their accessors, even in threads that wait for a CPU" {
    record run MEMWATCH_RATE=2000 CREW_ROUNDS=200 "$PROGRAMS/unoptimised_containers" 8
    report_json run --nodes 4
    assert_json run.json '[.objects[] | select(.advice.action == "parallel-init") | .variable] | sort == ["array", "list"]'
}
