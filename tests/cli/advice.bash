# Scores the labelled programs of advice.labels.
# shellcheck shell=bash

# labels ACTION: the rows with that action.
labels() {
    grep -E "^[a-z]+ [0-9]+ $1 " "$ROOT/tests/cli/advice.labels"
}

# assert_advice FILE ACTION [PATTERN]: the most sampled object gets the action, and no object gets another.
# The pattern is that of the program's own most sampled object.
assert_advice() {
    assert_json "$1" "(.objects | max_by(.samples) | .advice.action == \"$2\"),
        (.objects[].advice.action | . == \"$2\" or . == \"none\"),
        .run.verdict.worth_acting == (\"$2\" != \"none\")" || return
    [[ -z ${3:-} ]] || assert_json "$1" ".objects | map(select(.name | test(\"^the allocator\") | not))
        | max_by(.samples) | .advice.pattern == \"$3\""
}

# judge DIR ACTION [PATTERN]: for two nodes and for four.
judge() {
    local nodes
    for nodes in 2 4; do
        report_json "$1" --nodes "$nodes" && assert_advice "$1.json" "${@:2}" || return
    done
}

# check_label PROGRAM WORKERS ACTION PATTERN [fixable]
check_label() {
    record "$1" MEMWATCH_RATE=2000 "$PROGRAMS/advice_$1" "$2" </dev/null && judge "$1" "$3" "$4" || return
    [[ -n ${5:-} ]] || return 0
    record "$1-fixed" MEMWATCH_RATE=2000 "$PROGRAMS/advice_$1" "$2" fixed </dev/null && judge "$1-fixed" none
}

check_labels() {
    local row checked=0
    while read -ra row; do
        check_label "${row[@]}" || return
        checked=$((checked + 1))
    done < <(labels "$1")
    ((checked > 0))
}
