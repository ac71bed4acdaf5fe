#!/usr/bin/env bats
# Record, plan and rerun of unchanged binaries, measured by a four-node kernel. Nothing but the plan pins threads.

load guest

# try NAME [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...
try() {
    record "$1-before" MEMWATCH_RATE=1500 "${@:2}"
    memwatch plan "$1-before" >"$1.plan"
    record "$1-after" MEMWATCH_RATE=1500 MEMWATCH_PLAN="$1.plan" "${@:2}"
}

cases() {
    huge_pages always
    try partitioned CREW_ROUNDS=120 "$PROGRAMS/advice_blocked" 4
    try shared CREW_ROUNDS=500 "$PROGRAMS/advice_shared" 4
    try global CREW_ROUNDS=300 "$PROGRAMS/advice_global" 8
    huge_pages never
    try private CREW_ROUNDS=200 "$PROGRAMS/advice_private" 4
    try cyclic CREW_ROUNDS=40 "$PROGRAMS/advice_cyclic" 4
    record kinds MEMWATCH_RATE=1500 CREW_ROUNDS=150 "$PROGRAMS/plan_blocks"
    memwatch plan kinds | sed 's/interleave all/blocks 3 2 1/' >kinds.plan
    printf 'pin 1 node 3\npin 2 3 node 1\npin 0 node 2\n' >>kinds.plan
    as_user record unrecorded MEMWATCH_SOURCE=none MEMWATCH_PLAN=kinds.plan "$PROGRAMS/plan_blocks"
}

setup_file() {
    in_guest cases try
}

setup() {
    cd "$GUEST" || return
}

# becomes_local NAME POLICY
becomes_local() {
    report_json "$1-before" && report_json "$1-after"
    grep -q "^    $2 " "$1.plan" || fail "no $2 in:" "$(<"$1.plan")"
    assert_json "$1-after.json" '.run.placement == "measured" and .run.verdict.worth_acting == false'
    local workers='.objects | max_by(.samples) | [.threads[] | select(.thread > 0)] |
        (map(.remote) | add) / (map(.samples) | add)'
    assert_json "$1-before.json" "$workers > 0.4"
    assert_json "$1-after.json" "$workers < 0.05"
}

@test "a partitioned array goes from mostly remote to under 5%" {
    becomes_local partitioned blocks
}

@test "a variable with uneven parts does too" {
    becomes_local global blocks
}

@test "one block for each thread does too" {
    becomes_local private each
}

@test "a cyclic partition does too" {
    becomes_local cyclic cyclic
}

@test "a shared table is spread evenly within 5 points" {
    report_json shared-before && report_json shared-after
    assert_json shared-before.json '.objects[0].pages | max / add > 0.9'
    assert_json shared-after.json '.objects[0].pages | max / add < 0.3 and min / add > 0.2'
    assert_json shared-after.json '.run.verdict.worth_acting == false'
}

@test "diff shows both as gains" {
    for name in partitioned shared; do
        memwatch diff "$name-before" "$name-after" --format json -o "$name.diff"
        assert_json "$name.diff" 'any(.findings[]; .outcome == "better" and .id != null)'
    done
}

@test "with sampling off an ordinary user's pages and threads go where an edited plan says" {
    [[ ! -e unrecorded ]]
    assert_contains "$(<unrecorded.log)" $'malloc on 3 2 1\n'
    assert_contains "$(<unrecorded.log)" $'mmap on 3 2 1\n'
    assert_contains "$(<unrecorded.log)" $'global on 3 2 1\n'
    assert_contains "$(<unrecorded.log)" $'remapped 1\n'
    assert_contains "$(<unrecorded.log)" 'cpus: first 4, workers 1 1 1 4, child 4; workers on 3 1 1'
}
