#!/usr/bin/env bats
# bats file_tags=postproc
# memwatch check and memwatch budget, on made-up reports.

load helpers
load gate

setup() {
    enter_test_folder
    make_report run 'object("grid"; 1000; 0), object("table"; 250; 750)'
}

budget() {
    printf '%s\n' "$@" >numa.budget
}

@test "each limit passes above the figure and fails below it" {
    make_report run 'object("grid"; 1000; 0), (object("table"; 250; 750) | latency(300))'
    while read -r key above below; do
        budget '[object make_table]' "$key = $above"
        judge 0 check run.json --budget numa.budget
        budget '[object make_table]' "$key = $below"
        judge 1 check run.json --budget numa.budget
        assert_blames id-table
    done <<'END'
max-remote-share 80% 60%
max-remote-of-run 40% 30%
max-remote-samples 800 600
max-busiest-node 100% 50%
max-latency 350 200
END
    assert_json verdict.json '.findings[0].lines | .allocation and .first_touch and .hottest_access'
}

@test "the run has limits of its own" {
    budget '[run]' 'max-remote-share = 25%'
    judge 1 check run.json --budget numa.budget
    assert_json verdict.json '.findings[0].subject == "the run"'
}

@test "a pattern is an id, a name, a function or a file" {
    for pattern in id-table 'make_table (app.c:*)' 'MAKE_T?BLE' app.c; do
        budget "[object $pattern]" 'max-remote-share = 10%'
        judge 1 check run.json --budget numa.budget
        assert_blames id-table
    done
}

@test "other objects are those that no pattern matches, wherever the section stands" {
    budget '[other objects]' 'max-remote-share = 10%' '[object make_table]'
    judge 0 check run.json --budget numa.budget
    budget '[other objects]' 'max-remote-share = 10%' '[object make_grid]'
    judge 1 check run.json --budget numa.budget
}

@test "a rule that matches nothing is reported, and alone it cannot pass" {
    budget '[object make_gird]' 'max-remote-share = 10%' '[run]' 'max-remote-share = 50%'
    run memwatch check run.json --budget numa.budget -o - -o v.xml -o v.md
    assert_status 0
    assert_contains "$output" '[object make_gird] on line 1 matches nothing'
    assert_contains "$(<v.md)" 'matches nothing'
    [[ $(xmllint --xpath 'count(//skipped)' v.xml) == 1 ]]
    budget '[object make_gird]' 'max-remote-share = 10%'
    judge 3 check run.json --budget numa.budget
}

@test "a figure barely over its limit, or not measured, is too little data" {
    budget '[object make_table]' 'max-remote-share = 73%'
    judge 3 check run.json --budget numa.budget
    assert_json verdict.json '.findings[0].times_longer > 2'
    budget '[object make_table]' 'max-latency = 300'
    judge 3 check run.json --budget numa.budget
    assert_json verdict.json '.limits[0].found == null'
}

@test "a starting budget passes its own run and catches regressions" {
    memwatch budget run.json -o numa.budget
    judge 0 check run.json --budget numa.budget
    make_report serial 'object("grid"; 250; 750), object("table"; 250; 750)'
    judge 1 check serial.json --budget numa.budget
    assert_blames id-grid
    make_report grown 'object("grid"; 1000; 0), object("table"; 250; 750), object("log"; 80; 240)'
    judge 1 check grown.json --budget numa.budget
    assert_blames id-log
    make_report short 'object("grid"; 10; 0)'
    refused 'times as long' budget short.json
}

@test "the saved budget of version 0.1 still reads the same" {
    make_report serial 'object("grid"; 250; 750), object("table"; 250; 750)'
    judge 0 check run.json --budget "$ROOT/tests/cli/saved-0.1.budget"
    assert_json verdict.json '.unmatched == [] and (.limits | length) == 5'
    judge 1 check serial.json --budget "$ROOT/tests/cli/saved-0.1.budget"
    assert_blames id-grid
}

@test "CRLF, a BOM, spacing, comments and letter case change nothing" {
    printf '\xef\xbb\xbf\r\n [ Run ] \r\nNODES=4\r\n\r\n\t[OBJECT   Make_Table] # hot\r\n' >numa.budget
    printf '; note\r\n  Max_Remote_Share\t=\t60 %%  # for now' >>numa.budget
    judge 1 check run.json --budget numa.budget
    assert_json verdict.json '.limits[] | .limit == 0.6 and .line == 5'
}

@test "a mistake in a budget is refused with its line" {
    while IFS='|' read -r line message; do
        budget '[run]' 'max-remote-of-run = 50%' "$line"
        refused "numa.budget, line 3: $message" check run.json --budget numa.budget
    done <<'END'
max-remote-share = 0.5|max-remote-share is '0.5'
max-remote-share = 12,5%|max-remote-share is '12,5%'
max-remote-share = 120%|max-remote-share is '120%'
max-remote-samples = 1.500|max-remote-samples is '1.500'
max-remote-of-run = 60%|max-remote-of-run is set twice
max-remote = 5%|max-remote is not a key
max-remote-share 5%|'max-remote-share 5%' is not a setting
[make_table]|[make_table] is not a section
[object operator[]]|'[object operator[]]' is not a section's title
nodes = many|nodes is 'many'
END
    budget '# nothing'
    refused 'sets no limit' check run.json --budget numa.budget
    budget '[run]' 'nodes = 2' 'max-remote-share = 50%'
    refused 'saved for 4 nodes, not 2' check run.json --budget numa.budget
    refused 'no budget was given' check run.json
}
