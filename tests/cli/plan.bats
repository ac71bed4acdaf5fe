#!/usr/bin/env bats
# `memwatch plan` and MEMWATCH_PLAN, as far as one node shows them. tests/guest/plans.bats has the rest.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    record run "$PROGRAMS/plan_blocks" 600
    memwatch plan run --nodes 4 >app.plan
}

setup() {
    enter_test_folder
    need_page_faults
    cp "$BATS_FILE_TMPDIR/app.plan" .
    grep -q '^malloc dddd' "$BATS_FILE_TMPDIR/run.log" || skip "memory policies are refused here"
}

# apply PLAN [VARIABLE=VALUE]... [PROGRAM]: leaves the output in placed.log and placed.log.err.
apply() {
    record placed MEMWATCH_SOURCE=none MEMWATCH_QUIET=1 MEMWATCH_PLAN="$1" "${@:2}" "${PROGRAM:-$PROGRAMS/plan_blocks}"
}

# The policies on the first and last whole page of the five blocks.
inner_policies() {
    sed -nE 's/^(malloc|memalign|mmap|global|calloc) .(..).$/\2/p' placed.log | xargs
}

assert_policies() {
    [[ $(inner_policies) == "$1" ]] || fail "not $1:" "$(cat placed.log placed.log.err)"
}

assert_only_own_pages() {
    for line in 'malloc diid' 'memalign diid' 'global diid' 'calloc diid' 'other-caller dddd' 'resized diid' \
        'freed dddd' 'remapped 1' 'freed-in-child dddd'; do
        grep -qx "$line" placed.log || fail "no '$line' in:" "$(<placed.log)"
    done
    assert_policies 'ii ii ii ii ii'
    [[ ! -s placed.log.err ]]
}

@test "a policy covers the whole pages of its blocks and goes with them, and nothing is recorded" {
    apply app.plan
    assert_only_own_pages
    [[ ! -e placed ]]
}

@test "the same holds while recording, and prediction sees the policies" {
    record placed MEMWATCH_QUIET=1 MEMWATCH_PLAN=app.plan "$PROGRAMS/plan_blocks" 600
    assert_only_own_pages
    report_json placed --nodes 4
    assert_json placed.json '(.objects[:5][] | .first_touch[0].cause == "policy"), .run.verdict.worth_acting == false'
}

@test "with sampling off there is no thread or event of memwatch's" {
    sed "s/^program .*/program bash $(readelf -n /bin/bash | sed -n 's/.*Build ID: //p')/; /^object/,\$d" app.plan >bash.plan
    # shellcheck disable=SC2016
    record placed MEMWATCH_SOURCE=none MEMWATCH_PLAN=bash.plan /bin/bash -c 'ls /proc/$$/task | wc -l; grep -c perf_event /proc/$$/maps; true'
    [[ $(xargs <placed.log) == '1 0' ]]
    assert_contains "$(<placed.log.err)" 'applying bash.plan, recording nothing'
}

@test "a plan reaches a program that a wrapper starts in another folder" {
    apply app.plan env -C /
    assert_policies 'ii ii ii ii ii'
}

@test "a plan for another build is reported and skipped" {
    sed -E 's/^(program \S+) .*/\1 00ff/' app.plan >stale.plan
    apply stale.plan
    assert_policies 'dd dd dd dd dd'
    assert_contains "$(<placed.log.err)" 'stale.plan:3: the entries for plan_blocks are stale'
}

@test "a faulty or impossible entry is reported by line, and the others still apply" {
    line=$(grep -n '^    global' app.plan | cut -d: -f1)
    while IFS='|' read -r edit message; do
        sed -E "$edit" app.plan >edited.plan
        apply edited.plan </dev/null
        assert_policies 'ii ii ii dd ii'
        assert_contains "$(<placed.log.err)" "memwatch: edited.plan:$message"
        [[ $(wc -l <placed.log.err) == 1 ]]
    done <<END
$((line + 1))s/.*/bind 1000/|$((line - 1)): node 1000 has no memory
$((line + 1))s/.*/interleaf/|$((line + 1)): found 'interleaf'; skipping this object
$((line + 1))s/.*/blocks 0:0/|$((line + 1)): found '0:0'
$((line + 1))s/.*/cyclic 4096/|$((line + 1)): something is missing
$((line + 1))d|$((line - 1)): this object has no policy
${line}s/[0-9]+$/99999999999/|$line: offset
${line}s/plan_blocks/other/|$line: found 'other+
${line}s/global (\S+) .*/heap \1/|$((line - 1)): no block of 128 KiB or more matched variable
END
}

@test "a file that is no plan of ours leaves the program alone" {
    sed 's/^memwatch-plan 1/memwatch-plan 2/' app.plan >newer.plan
    iconv -t UTF-16 app.plan >wide.plan
    : >empty.plan
    for plan in absent.plan newer.plan wide.plan empty.plan /dev/zero .; do
        apply "$plan"
        assert_policies 'dd dd dd dd dd'
        [[ $(wc -l <placed.log.err) == 1 ]]
    done
}

@test "a plan as an editor may save it means the same" {
    { printf '\xef\xbb\xbf\r\n' && sed 's/ /\t /g; s/$/ # note\r/' app.plan | tr '[:lower:]' '[:upper:]'; } >saved.plan
    apply saved.plan
    assert_only_own_pages
}

@test "a plan saved in version 1 still applies" {
    edits=("s/@BUILD_ID@/$(awk '/^program/ { print $3 }' app.plan)/")
    for kind in malloc memalign mmap global calloc; do
        edits+=("s/@$kind@/$(path_of "$kind")/")
    done
    sed "$(printf '%s\n' "${edits[@]}")" "$BATS_TEST_DIRNAME/saved-0.1.plan" >saved.plan
    apply saved.plan
    assert_policies 'pp pp pp ii bb'
    assert_contains "$(<placed.log.err)" 'matched never allocated'
    [[ $(wc -l <placed.log.err) == 1 ]]
}

# path_of KIND: the path in app.plan that, alone, places that block.
path_of() {
    local kind path
    while read -r kind path; do
        { sed '/^object/,$d' app.plan && printf 'object one\n%s %s\nlocal\n' "$kind" "$path"; } >one.plan
        apply one.plan </dev/null
        ! grep -q "^$1 .ll.$" placed.log || echo "$path"
    done < <(grep -E '^    (heap|mmap|global) ' app.plan)
}

@test "plan says what it cannot place, and refuses a saved report" {
    record run "$PROGRAMS/advice_counters" 4
    run memwatch plan run
    assert_status 0
    assert_contains "$output" 'the plan places nothing'
    assert_contains "$output" '# That needs a change in the source'
    report_json run
    run memwatch plan run.json
    assert_status 2
}
