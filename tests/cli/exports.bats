#!/usr/bin/env bats
# bats file_tags=postproc
# Gives CSV, Markdown, folded stacks and pprof to programs that read them.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load helpers
load exports

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# sql NAME QUERY: imports NAME.json's CSV as the table "objects".
sql() {
    memwatch report "$1.json" -o objects.csv
    sqlite3 -bail :memory: '.import --csv objects.csv objects' "$2" 2>&1
}

# render NAME: writes page.xml from NAME.json's Markdown, letting through any HTML in it.
render() {
    memwatch report "$1.json" -o report.md
    { echo '<page>' && cmark-gfm --unsafe -e table -e autolink -e strikethrough report.md && echo '</page>'; } |
        sed 's/\xe2\x81\xa0//g' >page.xml
}

xpath() {
    xmllint --nonet --xpath "$1" page.xml
}

flame() {
    memwatch report "$1.json" -o stacks.folded
    perl "$FLAMEGRAPH" stacks.folded >page.xml 2>complaints
    [[ ! -s complaints ]] || fail "$(<complaints)"
}

pprof() {
    memwatch report "$1.json" -o profile.pb.gz
    gzip -t profile.pb.gz
    HOME=$PWD go tool pprof "${@:2}" profile.pb.gz 2>&1
}

@test "SQLite reads the CSV, with every object and its figures" {
    [[ $(sql small 'select count(*), sum(samples), sum(remote) from objects') == \
        "$(query small.json '.objects | "\(length)|\(map(.samples) | add)|\(map(.remote) | add)"')" ]]
    [[ $(sql small 'select id, name, action, placement from objects limit 1') == \
        "$(query small.json '.objects[0] | "\(.id)|\(.name)|\(.advice.action)|predicted"')" ]]
    assert_near small.json '.objects[0] | .remote / .samples' "$(sql small 'select remote_share from objects limit 1')" 0.001
}

@test "CSV keeps text whole, and no cell starts a formula" {
    [[ $(sql hostile 'select distinct name from objects') == "'${HOSTILE/;@/;\'@}" ]]
    run ! grep -E '(^|[,;])"?[=+@-]' objects.csv
}

@test "CSV leaves what was not measured empty" {
    [[ $(sql unknown 'select distinct local || remote || remote_share || hitm, placement from objects') == '|unknown' ]]
    [[ $(sql unsampled 'select distinct samples || loads || remote, source from objects') == '|none' ]]
}

@test "cmark-gfm renders the Markdown with the verdict, the table and the advice" {
    render small
    assert_contains "$(xpath 'string(//p[1])')" "$(query small.json .run.verdict.summary)"
    [[ $(xpath 'string(//tbody/tr[1]/td[2])') == "$(query small.json '.objects[0].name')" ]]
    assert_contains "$(xpath 'string(/)')" "$(query small.json '.objects[0].advice.summary')"
}

@test "Markdown keeps markup as text, and shows a dash for what was not measured" {
    render hostile
    [[ $(xpath 'string(//tbody/tr[1]/td[2])') == "$HOSTILE" ]]
    [[ $(xpath 'count(//img | //a | //script | //comment() | //td/* | //h4/*)') == 0 ]]
    render unknown
    [[ $(xpath 'string(//tbody/tr[1]/td[5])') == - ]]
    render unsampled
    [[ $(xpath 'string(//tbody/tr[1]/td[3])') == - ]]
}

@test "flamegraph.pl draws every attributed sample, split into local and remote" {
    flame small
    assert_contains "$(tr -d , <page.xml)" "all ($(query small.json .run.attributed) samples"
    assert_contains "$(tr -d , <page.xml)" "remote ($(query small.json '.objects[0].remote') samples"
    flame unknown
    run ! grep -v ';unknown [1-9][0-9]*$' stacks.folded
}

@test "a semicolon or markup in a name stays within its frame" {
    flame hostile
    [[ $(head -n 1 stacks.folded | tr -cd ';' | wc -c) == "$(query hostile.json '.objects[0].stack | length + 1')" ]]
    [[ $(xpath 'count(//*[local-name() = "img"])') == 0 ]]
}

@test "pprof ranks objects by remote samples, under their call paths" {
    run pprof small -top
    assert_contains "$output" 'Type: remote'
    assert_contains "$output" "of $(query small.json '[.objects[].remote] | add') total"
    assert_contains "$(grep -A 1 'flat%' <<<"$output")" "$(query small.json '.objects[0] | "[\(.kind)] \(.name)"')"
    assert_contains "$(pprof small -traces -lines)" "$(query small.json '.objects[0].stack[0].function')"
    assert_contains "$(pprof small -tags)" "$(query small.json '.objects[0].id')"
    assert_contains "$(pprof hostile -raw)" "$HOSTILE"
}

@test "pprof has no sample type for what was not measured" {
    assert_contains "$(pprof unknown -raw)" $'\nsamples/count[dflt] alloc_objects/count alloc_space/bytes\n'
    assert_contains "$(pprof unsampled -raw)" $'\nalloc_objects/count alloc_space/bytes[dflt]\n'
}

@test "pprof's bytes are kept off a terminal" {
    run script -qec "'$MEMWATCH' report small.json --format pprof" /dev/null
    assert_status 2
    assert_contains "$output" 'name a file with -o'
}

@test "every format takes a report with only the required fields, and one with no object" {
    jq '{ schema, run: (.run | { source, placement, nodes, samples }),
          objects: [.objects[] | { id, name, kind, samples, local, remote }] }' small.json >bare.json
    jq '.objects = []' small.json >empty.json
    for format in csv markdown html folded pprof; do
        memwatch report bare.json --format "$format" >out
        [[ -s out ]]
        memwatch report empty.json --format "$format" >out
    done
}
