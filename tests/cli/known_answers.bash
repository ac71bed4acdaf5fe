# The true remote shares of tests/programs/known_answers.c on four nodes.
# shellcheck shell=bash

PATTERNS=(serial parallel shared private wrapper)

# assert_known_answers PREFIX POINTS MEASURE: checks the reports PREFIX-<pattern>.json.
assert_known_answers() {
    assert_near "$1-serial.json" "object(\"^serial_touch\") | $3" 75 "$2"
    assert_near "$1-parallel.json" "object(\"^parallel_touch\") | $3" 0 "$2"
    assert_near "$1-shared.json" "object(\"^shared_by_all\") | $3" 75 "$2"
    assert_near "$1-private.json" "object(\"^private_buffer\") | $3" 0 "$2"
    assert_near "$1-wrapper.json" "object(\"^wrapped_serial\") | $3" 75 "$2"
    assert_near "$1-wrapper.json" "object(\"^wrapped_parallel\") | $3" 0 "$2"
}

# record_known_answers PREFIX [VARIABLE=VALUE]...
record_known_answers() {
    local pattern
    for pattern in "${PATTERNS[@]}"; do
        record "$1-$pattern" "${@:2}" "$PROGRAMS/known_answers" "$pattern" || return
    done
}

# report_known_answers PREFIX [OPTION]...
report_known_answers() {
    local pattern
    for pattern in "${PATTERNS[@]}"; do
        report_json "$1-$pattern" "${@:2}" || return
    done
}
