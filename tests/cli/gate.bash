# For the tests of diff and check.
# shellcheck shell=bash

# make_report NAME OBJECTS [EDIT]: writes NAME.json, from jq filters with the functions of gate.jq.
make_report() {
    jq -n -L "$ROOT/tests/cli" "include \"gate\"; [$2] | report | ${3:-.}" >"$1.json"
}

# judge STATUS COMMAND...: runs memwatch, expects that status, and leaves verdict.json.
judge() {
    run memwatch "${@:2}" -o - -o verdict.json
    assert_status "$1"
}

# assert_blames ID: the last verdict holds that object, and no other, to be worse.
assert_blames() {
    assert_json verdict.json "[.findings[] | select(.outcome == \"worse\") | .id // empty] | unique == [\"$1\"]"
}

# refused MESSAGE COMMAND...
# shellcheck disable=SC2154
refused() {
    run memwatch "${@:2}"
    assert_status 2 && assert_contains "$output" "$1"
}
