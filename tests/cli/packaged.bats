#!/usr/bin/env bats
# Packaged programs give the same output when watched, and reports that make sense.
# shellcheck disable=SC2034

load helpers
load packaged

# watch PROGRAM PATTERN: some costly object's call path matches the pattern.
watch() {
    local SCALE=1 RUN=(timeout -s KILL 120)
    "run_$1" >plain 2>&1
    RUN+=(env LD_PRELOAD="$PRELOAD" MEMWATCH_OUT=run MEMWATCH_QUIET=1)
    "run_$1" >watched 2>&1
    diff plain watched
    report_json run
    assert_json run.json '.run | .complete, .addressed >= 0.5 * .samples, .attributed >= 0.95 * .addressed'
    assert_json run.json "any(.objects[:8][].stack[].function; test(\"$2\"))"
}

@test "sqlite3" {
    watch sqlite3 sqlite3
}

@test "perl" {
    watch perl '^Perl_'
}

@test "python3" {
    watch python3 '^_?Py'
}

@test "xz with two threads" {
    watch xz lzma
}

@test "g++" {
    watch g++ 'ggc|alloc'
}
