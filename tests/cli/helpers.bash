# Paths and assertions for every .bats file (`load helpers`) and benchmark.
# shellcheck shell=bash disable=SC2034

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${MW_BUILD:-$ROOT/build}
MEMWATCH=${MW_POSTPROC:-$BUILD/memwatch}
PRELOAD=$BUILD/libmemwatch.so
PROGRAMS=$BUILD/tests/programs
EXAMPLES=$BUILD/examples
SHARED=${MW_SHARED:-$ROOT/../shared}

unset "${!MEMWATCH_@}" DEBUGINFOD_URLS

# A file that defines its own setup calls this from it.
enter_test_folder() {
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    enter_test_folder
}

memwatch() {
    "$MEMWATCH" "$@"
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# need_shared PATH: skips the test unless that public test file is there.
need_shared() {
    [[ -e $SHARED/$1 ]] || skip "$1 is not in \$MW_SHARED"
}

# Skips the test where perf events are refused, since prediction needs the page faults that they report.
need_page_faults() {
    record probe true && report_json probe
    [[ $(query probe.json .run.placement) != unknown ]] || skip "perf events are refused here; see 'memwatch doctor'"
}

# limited SECONDS LOG COMMAND...: runs the command with stdout in LOG and stderr in LOG.err, and returns
# its status, or 137 if time ran out. Nothing of its process group outlives the call.
limited() {
    local seconds=$1 log=$2 status=0 group
    shift 2
    timeout -s KILL "$seconds" "$@" <&0 >"$log" 2>"$log.err" 3>&- &
    group=$!
    wait "$group" || status=$?
    kill -KILL -- "-$group" 2>/dev/null || true
    return "$status"
}

# record DIR [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...: runs the program under the preload, with its
# output in DIR.log and DIR.log.err, and returns its status.
record() {
    local dir=$1 status=0
    shift
    limited "${RECORD_SECONDS:-120}" "$dir.log" env LD_PRELOAD="$PRELOAD" MEMWATCH_OUT="$dir" "$@" || status=$?
    ((status == 0)) || echo "$* ended with status $status: $(tail -n 20 "$dir.log.err")" >&2
    return "$status"
}

clang() {
    clang-22 -std=gnu23 "$@"
}

clang++() {
    clang++-22 -std=gnu++23 "$@"
}

# report_json DIR [OPTION]...: writes DIR.json.
report_json() {
    memwatch report "$@" --format json -o "$1.json"
}

# profile DIR [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...: records, then writes DIR.json for $NODES nodes.
profile() {
    record "$@" && report_json "$1" ${NODES:+--nodes "$NODES"}
}

# query FILE FILTER [JQ OPTION]...: jq -r, with the functions of report.jq.
query() {
    jq -r -L "$ROOT/tests/cli" "${@:3}" "include \"report\"; $2" "$1"
}

# assert_json FILE FILTER [JQ OPTION]...: the filter gives at least one value, and all are true.
assert_json() {
    [[ $(query "$1" "[$2] | length > 0 and all" "${@:3}") == true ]] ||
        fail "not true of $1: $2" "$(query "$1" outline)"
}

# assert_near FILE FILTER EXPECTED TOLERANCE
assert_near() {
    local value
    value=$(query "$1" "$2") || return
    jq -en "($value) - $3 | fabs <= $4" >/dev/null 2>&1 ||
        fail "$2 is ${value:-absent} in $1, not within $4 of $3" "$(query "$1" outline)"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "\"$2\" is not in:" "$1"
}

# assert_status EXPECTED: after bats's `run`.
# shellcheck disable=SC2154
assert_status() {
    ((status == $1)) || fail "status $status, not $1:" "$output"
}
