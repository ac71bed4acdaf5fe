#!/usr/bin/env bats
# What users meet when they preload the library: settings, folders, and recordings that survive.

load helpers

WORK=("$PROGRAMS/harm_process" child_work)

# one_message PATTERN COMMAND...: the command succeeds, and all it says is one line that matches.
one_message() {
    limited 60 said "${@:2}" || fail "status $?: $(cat said.err)"
    [[ ! -s said && $(wc -l <said.err) == 1 ]] || fail "not one line:" "$(cat said said.err)"
    grep -qE "^memwatch: .*$1" said.err || fail "no \"$1\" in: $(cat said.err)"
}

watched() {
    one_message "$1" env LD_PRELOAD="$PRELOAD" "${@:2}"
}

@test "the library exports its wrappers and nothing else" {
    local listed
    listed=$(sed -n '/^global:/,/^local:/{/:$/d;s/[; ]\+/\n/gp}' "$ROOT/preload/exports.map" | grep -v '^$\|^_Z' | sort)
    diff <(echo "$listed") <(nm -D --defined-only "$PRELOAD" | awk '$3 !~ /^_Z[nd]/ { print $3 }' | sort)
}

@test "by default it says one line and writes a private folder named for the program" {
    watched "source (timer|pebs|ibs|signal).*memwatch-sh-[0-9]+" sh -c "cd / && ${WORK[*]} && ${WORK[*]}"
    [[ -z $(find memwatch-sh-* -perm /077) ]]
    memwatch report memwatch-sh-* --format json -o all.json
    assert_json all.json '[passing("work_in_child") | .allocations] == [2], .run.complete'
}

@test "a relative LD_PRELOAD reaches children in other folders" {
    ln -s "$PRELOAD" here.so
    one_message source env LD_PRELOAD=./here.so sh -c "cd / && ${WORK[*]}"
}

@test "a second run leaves the first as it was" {
    record twice "${WORK[@]}"
    find twice -type f -exec sha256sum {} + >sums
    record twice "${WORK[@]}"
    sha256sum --quiet -c sums
    report_json twice --run all
    assert_json twice.json '.run.runs | length == 2'
}

@test "a recording holds neither the environment nor the arguments" {
    record secret PASSWORD=swordfish "${WORK[@]}" swordfish
    run grep -r swordfish secret
    assert_status 1
}

@test "a bad variable gets one message with its remedy, and the program runs" {
    watched 'MEMWATCH_SOURCE is "tmier".*timer' MEMWATCH_SOURCE=tmier sh -c "${WORK[*]}; ${WORK[*]}"
    [[ -z $(find . -name 'memwatch-*') ]]
    watched 'MEMWATCH_RATE is "fast".*from 10 to' MEMWATCH_QUIET=1 MEMWATCH_RATE=fast sh -c "${WORK[*]}; ${WORK[*]}"
    watched 'MEMWATCH_DEPTH is "99999999999999999999999"' MEMWATCH_QUIET=1 MEMWATCH_DEPTH=99999999999999999999999 true
    watched 'Did you mean MEMWATCH_SOURCE' MEMWATCH_QUIET=1 MEMWATCH_SORUCE=timer true
    watched 'source signal' MEMWATCH_SOURCE=$' Signal\r' MEMWATCH_RATE=' 500 ' true
}

@test "an unwritable folder gets one message, and nothing is overwritten" {
    echo precious >file
    watched 'cannot create.*not a folder.*MEMWATCH_OUT' MEMWATCH_OUT=file sh -c "${WORK[*]}; ${WORK[*]}"
    watched 'cannot create.*MEMWATCH_OUT' MEMWATCH_OUT=/proc/none "${WORK[@]}"
    [[ $(cat file) == precious ]]
}

@test "a closed stderr, or one that nobody reads, does the program no harm" {
    LD_PRELOAD=$PRELOAD "${WORK[@]}" <&- >&- 2>&-
    perl -e 'pipe(my $in, my $out); close $in; open(STDERR, ">&", $out); exec @ARGV' env LD_PRELOAD="$PRELOAD" "${WORK[@]}"
}

@test "a sanitized program runs, and is told why it is not recorded" {
    watched sanitizer ASAN_OPTIONS=detect_leaks=0 "$PROGRAMS/call_paths-asan" shapes
}

@test "record says when a program ignores the preload" {
    run memwatch record -o static -- "$PROGRAMS/call_paths-static" shapes
    assert_contains "$output" static
}

@test "under a filter that refuses perf events the signal source takes over, unless timer was named" {
    local filtered=("$PROGRAMS/harm_process" refusing_filter env LD_PRELOAD="$PRELOAD")
    one_message "source signal" "${filtered[@]}" MEMWATCH_OUT=auto "${WORK[@]}"
    report_json auto
    assert_json auto.json 'through("work_in_child") >= 2, .run.placement == "unknown", .objects[0].remote == null'
    one_message "no samples.*seccomp" "${filtered[@]}" MEMWATCH_OUT=named MEMWATCH_SOURCE=timer "${WORK[@]}"
}

@test "a filter that kills for our calls is found out before they are made" {
    one_message "seccomp filter would kill" "$PROGRAMS/harm_process" killing_filter env LD_PRELOAD="$PRELOAD" "${WORK[@]}"
}

@test "a file size limit, or a full disk, stops the recording and not the program" {
    (ulimit -f 4 && record limit MEMWATCH_RATE=20000 "$PROGRAMS/attribution" reuse 32)
    report_json limit
    assert_json limit.json '.run.complete == false, (.run.notes | tojson | test("size limit"))'
    mkdir disk
    unshare -rm true || skip "no mount namespace for a small disk"
    limited 60 full unshare -rm sh -c "mount -t tmpfs -o size=16k none disk &&
        LD_PRELOAD='$PRELOAD' MEMWATCH_OUT=disk MEMWATCH_RATE=20000 '$PROGRAMS/attribution' reuse 32 && cp -r disk kept"
    report_json kept
    assert_json kept.json '.run.complete == false'
}

@test "a sudden burst of page faults wakes the drain thread" {
    need_page_faults
    profile run "$PROGRAMS/sudden_faults"
    assert_json run.json ".run.lost_touches < 0.2 * $(<run.log)"
}

@test "more threads than descriptors are all recorded" {
    (ulimit -n 40 && profile run "$PROGRAMS/harm_threads" many_live_threads 100 linger)
    assert_json run.json '.run | .complete, .threads == 101'
}

@test "the size cap stops the recording and says so" {
    record cap MEMWATCH_MAX_MB=1 "$PROGRAMS/harm_process" scattered_faults 400
    report_json cap
    assert_json cap.json '.run.complete == false, (.run.notes | tojson | test("MEMWATCH_MAX_MB"))'
    (($(find cap -type f -exec cat {} + | wc -c) < 1100000))
}

@test "a live process can be reported on, and SIGKILL loses under a second" {
    "$ROOT/tests/cli/kill-at-random" 3
}

@test "the ranks of one job are one run, with no parent in common" {
    for rank in 0 1 2; do
        record job SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID="$rank" "${WORK[@]}"
        [[ $(wc -l <job.log.err) == $((rank == 0)) ]]
    done
    report_json job
    assert_json job.json '[.run.process_list[].rank] | sort == [0, 1, 2]'
}
