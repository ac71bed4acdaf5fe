#!/usr/bin/env bats
# bats file_tags=postproc
# The report command: its options, its errors, and files written by earlier versions.

load helpers

SAVED=$ROOT/tests/cli/version1

# refuses WORDS ARGUMENT...: exits 2 with one line that holds the words.
refuses() {
    local words=$1
    shift
    run memwatch "$@"
    assert_status 2
    ((${#lines[@]} == 1)) || fail "more than one line:" "$output"
    assert_contains "$output" "memwatch: "
    assert_contains "$output" "$words"
}

@test "help, version and a mistyped command" {
    assert_contains "$(memwatch --help)" "report"
    assert_contains "$(memwatch help report)" "Examples:"
    [[ $(memwatch --version) =~ ^memwatch\ [0-9]+\.[0-9]+ ]]
    refuses "did you mean 'report'" reprot
}

@test "a missing or foreign recording gets one message" {
    mkdir -p empty foreign/run/host
    echo "some other program's file" | tee notes.txt >foreign/run/host/1-0.mw
    echo '{"a": 1}' >other.json
    printf PERFILE2 >perf.data
    refuses "No such file" report absent
    refuses "holds no recording" report empty
    refuses "not written by memwatch" report foreign
    refuses "line 1: not a JSON report" report notes.txt
    refuses "not a memwatch report" report other.json
    refuses "memwatch import" report perf.data
    printf 'MEMWATCH\x63\0\0\0\0\0\0\0' >foreign/run/host/1-0.mw
    refuses "another format version" report foreign
}

@test "a bad option gets one message, and an existing output is left alone" {
    echo kept >out
    refuses "from 1 to 64" report "$SAVED/recording" --nodes 0 -o out
    refuses "give one of: text, json" report "$SAVED/recording" --format yaml -o out
    refuses "past the end" report "$SAVED/recording" --from 1h -o out
    refuses "not later than --from" report "$SAVED/recording" --from 2 --to 1s
    refuses "no phases" report "$SAVED/recording" --phase solve
    refuses "no such process" report "$SAVED/recording" --rank 3
    refuses "has no run" report "$SAVED/recording" --run other
    refuses "too many arguments" report a b
    refuses "No space left" report "$SAVED/recording" -o /dev/full
    [[ $(cat out) == kept ]]
}

@test "a version 1 recording still gives the same figures" {
    local figures='[.run | .source, .placement, .threads, .samples, .addressed, .attributed, .remote, .complete],
        (.objects[0] | [.kind, .bytes, .samples, .local, .remote, .matrix])'
    memwatch report "$SAVED/recording" --nodes 4 -o now.json
    diff <(query now.json "$figures") <(query "$SAVED/report.json" "$figures")
}

@test "a saved report reads the same with CRLF, a byte-order mark or other spacing" {
    memwatch report "$SAVED/report.json" >clean
    assert_contains "$(cat clean)" "serial_touch (known_answers.c:"
    { printf '\xef\xbb\xbf' && jq . "$SAVED/report.json" | sed 's/$/\r/'; } >edited.json
    memwatch report edited.json | diff clean -
    memwatch report edited.json --format json | jq -S . | diff <(jq -S . "$SAVED/report.json") -
    refuses "saved for 4 nodes" report edited.json --nodes 2
}

@test "the text fits 80 columns, opens with trust, and keeps hostile names as text" {
    jq '.objects[0].name = "\u001b[31m" + "very_long_name" * 30' "$SAVED/report.json" >hostile.json
    memwatch report hostile.json >text
    (($(wc -L <text) <= 80))
    [[ $(grep -c $'\e' text) == 0 ]]
    assert_contains "$(head -n 9 text)" "CPU time spent"
    assert_contains "$(head -n 9 text)" "predicted"
}

@test "a closed pipe is quiet" {
    (
        trap '' PIPE
        memwatch report "$SAVED/report.json" --format json 2>errors | true
    )
    [[ ! -s errors ]]
}

@test "of several runs the latest is taken, unless --run says otherwise" {
    record runs MEMWATCH_RUN=zulu true
    record runs MEMWATCH_RUN=alpha true
    report_json runs
    assert_json runs.json '.run | .runs == ["alpha"] and any(.notes[]; .text | test("latest of 2 runs"))'
    report_json runs --run zulu
    assert_json runs.json '.run.runs == ["zulu"]'
    report_json runs --run all
    assert_json runs.json '.run.processes == 2'
}
