#!/usr/bin/env bats
# bats file_tags=postproc
# memwatch diff on made-up reports, whose right verdict is known.

load helpers
load gate

setup() {
    enter_test_folder
    make_report base 'object("grid"; 1000; 0), object("table"; 250; 750)'
}

@test "an unchanged run passes, and so does counting noise" {
    make_report new 'object("grid"; 950; 12), object("table"; 230; 810)'
    judge 0 diff base.json base.json
    judge 0 diff base.json new.json
    assert_json verdict.json '.verdict == "pass" and .findings == []'
    assert_json verdict.json '.objects[] | .remote_share_change | .low < 0 and .high > 0'
}

@test "a local object that turns remote fails, with its three lines in every format" {
    make_report new 'object("grid"; 250; 750), object("table"; 250; 750)'
    run memwatch diff base.json new.json -o - -o v.json -o v.md -o v.xml
    assert_status 1
    assert_json v.json '[.findings[] | [.id, .measure]] == [["id-grid", "remote-share"]]'
    for line in 'make_grid (app.c:10)' 'fill_grid (app.c:20)' 'use_grid (app.c:30)'; do
        assert_contains "$output" "$line"
        assert_contains "$(<v.md)" "$line"
        assert_contains "$(xmllint --xpath 'string(//failure)' v.xml)" "$line"
    done
    [[ $(xmllint --xpath 'concat(//@tests, " ", //@failures)' v.xml) == "2 1" ]]
}

@test "a new remote object fails, a new local one passes, and a vanished one is a gain" {
    make_report remote 'object("grid"; 1000; 0), object("table"; 250; 750), object("log"; 80; 240)'
    make_report local 'object("grid"; 1000; 0), object("table"; 250; 750), object("log"; 320; 0)'
    judge 1 diff base.json remote.json
    assert_blames id-log
    judge 0 diff base.json local.json
    assert_json verdict.json 'object("log").match == "new"'
    judge 0 diff remote.json base.json
    assert_json verdict.json 'object("log") | .match == "vanished" and .outcome == "better"'
}

@test "twice the accesses to a remote object fail, even when it is the whole run" {
    make_report new 'object("grid"; 1000; 0), object("table"; 500; 1500)'
    judge 1 diff base.json new.json
    assert_blames id-table
    make_report alone 'object("table"; 500; 1500)'
    make_report doubled 'object("table"; 1000; 3000)'
    judge 1 diff alone.json doubled.json
    assert_blames id-table
}

@test "an object of the same loop is no yardstick" {
    make_report base '(object("index"; 1000; 0), object("table"; 250; 750)) | used_in("gather")'
    make_report new '(object("index"; 2000; 0), object("table"; 500; 1500)) | used_in("gather")'
    judge 1 diff base.json new.json
    assert_blames id-table
}

@test "a slower machine, a faster rest and another sampling rate pass" {
    make_report slower 'object("grid"; 2000; 0), object("table"; 500; 1500)'
    judge 0 diff base.json slower.json
    assert_json verdict.json '.notes[0] | test("2.0 times as much CPU time")'
    make_report faster 'object("grid"; 200; 0), object("table"; 250; 750)'
    judge 0 diff base.json faster.json
    make_report alone 'object("table"; 250; 750)'
    make_report denser 'object("table"; 1000; 3000)' '.run.period_ns = 250000'
    judge 0 diff alone.json denser.json
}

@test "samples that move between the objects of one loop pass" {
    make_report base '(object("a"; 100; 300), object("b"; 300; 900)) | used_in("add")'
    make_report new '(object("a"; 300; 900), object("b"; 100; 300)) | used_in("add")'
    judge 0 diff base.json new.json
    assert_json verdict.json '.findings == []'
    make_report unseen '(object("a"; 0; 0), object("b"; 400; 1200)) | used_in("add")'
    judge 0 diff unseen.json new.json
}

@test "counted accesses decide, however long they took" {
    make_report base '(object("grid"; 1000; 0), object("table"; 250; 750)) | counted(1000)'
    make_report slower '(object("grid"; 1000; 0) | counted(1000)), (object("table"; 400; 1200) | counted(625))'
    judge 0 diff base.json slower.json
    assert_json verdict.json 'object("table") | .remote_ratio_basis == "counters" and .remote_ratio.value < 1.1'
    make_report doubled '(object("grid"; 1000; 0) | counted(1000)), (object("table"; 250; 750) | counted(2000))'
    judge 1 diff base.json doubled.json
    assert_blames id-table
    make_report everything '(object("grid"; 2000; 0), object("table"; 500; 1500)) | counted(1000)'
    judge 1 diff base.json everything.json
    make_report denser '(object("grid"; 4000; 0), object("table"; 1000; 3000)) | counted(250)' '.run.period_ns = 250000'
    judge 0 diff base.json denser.json
}

@test "the wait may move between the objects of a counted loop" {
    make_report base '((object("a"; 150; 450) | counted(1000)), (object("b"; 30; 90) | counted(5000))) | used_in("add")'
    make_report new '((object("a"; 150; 450) | counted(1000)), (object("b"; 120; 360) | counted(1250))) | used_in("add")'
    judge 0 diff base.json new.json
}

@test "a share that flips back and forth within the run proves less than a steady one" {
    make_report base 'object("pool"; 1400; 600)'
    make_report steady 'object("pool"; 800; 1200) | timeline(range(10) | 0.6)'
    judge 1 diff base.json steady.json
    make_report flipping 'object("pool"; 800; 1200) | timeline(1, 1, 0, 0, 1, 1, 0, 0, 1, 1)'
    judge 3 diff base.json flipping.json
}

@test "an object that has all but gone from the run may turn remote" {
    make_report new 'object("grid"; 0; 4), object("table"; 250; 750)'
    judge 0 diff base.json new.json
}

@test "a small object that surely turns remote fails" {
    make_report base 'object("grid"; 3000; 0), object("scratch"; 60; 0)'
    make_report new 'object("grid"; 3000; 0), object("scratch"; 15; 45)'
    judge 1 diff base.json new.json
    judge 0 diff base.json new.json --min-impact 2
}

@test "the run's busiest node may follow the time that its objects take" {
    make_report base '((object("grid"; 2000; 0) | spread), object("table"; 100; 300)) | .compiler = "gcc -O2"'
    make_report new '((object("grid"; 900; 0) | spread), object("table"; 400; 1200)) | .compiler = "gcc -O1"'
    judge 0 diff base.json new.json
}

@test "a run of fixed length may do more on a faster machine" {
    make_report base '(object("grid"; 1000; 0), object("table"; 250; 750)) | counted(1000)'
    make_report faster '(object("grid"; 1000; 0), object("table"; 250; 750)) | counted(1800)'
    judge 0 diff base.json faster.json
    make_report alone 'object("table"; 250; 750) | counted(1000)'
    make_report faster 'object("table"; 250; 750) | counted(1800)'
    judge 0 diff alone.json faster.json
}

@test "a run with a deadline may get more CPU time, but one object may not outgrow the run" {
    make_report starved 'object("table"; 250; 750) | counted(1000)' '.run.duration_s = 10'
    make_report fed 'object("table"; 500; 1500) | counted(1000)' '.run.duration_s = 10.1'
    make_report longer 'object("table"; 500; 1500) | counted(1000)' '.run.duration_s = 13'
    judge 0 diff starved.json fed.json
    judge 1 diff starved.json longer.json
    make_report before 'object("grid"; 3000; 0), object("table"; 250; 750)' '.run.duration_s = 10'
    make_report after 'object("grid"; 3000; 0), object("table"; 500; 1500)' '.run.duration_s = 10'
    judge 1 diff before.json after.json
    make_report before 'object("grid"; 400; 0), (object("table"; 500; 1500) | counted(1000))' '.run.duration_s = 10'
    make_report after 'object("grid"; 400; 0), (object("table"; 1000; 3000) | counted(1000))' '.run.duration_s = 10'
    judge 1 diff before.json after.json
}

@test "a baseline without counts is compared by time" {
    make_report new 'object("grid"; 1000; 0), object("table"; 500; 1500) | counted(500)'
    judge 1 diff base.json new.json
    assert_json verdict.json 'object("table").remote_ratio_basis == "time"'
}

@test "another compiler excuses more time, but not more accesses" {
    make_report base '(object("grid"; 1000; 0), object("table"; 250; 750)) | .compiler = "gcc -O2"'
    make_report slower '(object("grid"; 1000; 0), object("table"; 500; 1500)) | .compiler = "gcc -O1"'
    judge 0 diff base.json slower.json
    assert_json verdict.json '.notes[0] | test("make_table.*2.0 times as many.*change of compiler")'
    jq -L "$ROOT/tests/cli" 'include "gate"; .objects[] |= counted(1000)' base.json >counted.json
    jq -L "$ROOT/tests/cli" 'include "gate"; .objects[] |= counted(1000)' slower.json >doubled.json
    judge 1 diff counted.json doubled.json
}

@test "hardware samples are counts, so growth of everything fails" {
    make_report base 'object("grid"; 1000; 0), object("table"; 250; 750)' '.run.source = "pebs"'
    make_report new 'object("grid"; 2000; 0), object("table"; 500; 1500)' '.run.source = "pebs"'
    judge 1 diff base.json new.json
    assert_blames id-table
}

@test "latency is judged where it is known, and null where it is not" {
    make_report fast 'object("table"; 250; 750) | latency(200)' '.run.source = "pebs"'
    make_report slow 'object("table"; 250; 750) | latency(450)' '.run.source = "pebs"'
    judge 1 diff fast.json slow.json
    assert_json verdict.json '.findings[0].measure == "latency"'
    judge 0 diff base.json base.json
    assert_json verdict.json '.objects[] | .latency_ratio == null and .new.latency == null'
}

@test "interleaving is a gain, and undoing it a regression" {
    make_report new 'object("grid"; 1000; 0), (object("table"; 250; 750) | spread)'
    judge 0 diff base.json new.json
    assert_json verdict.json '.findings[0] | .outcome == "better" and .measure == "busiest-node"'
    judge 1 diff new.json base.json
    assert_blames id-table
}

@test "interleaving passes where it raises the share of an overloaded object, not of a local one" {
    make_report overloaded 'object("table"; 500; 500)'
    make_report local 'object("table"; 1000; 0)'
    make_report new 'object("table"; 250; 750) | spread'
    judge 0 diff overloaded.json new.json
    judge 1 diff local.json new.json
}

@test "many small objects that turn remote fail together" {
    make_report base 'object("n\(range(100))"; 20; 0)'
    make_report new 'object("n\(range(100))"; 5; 15)'
    judge 1 diff base.json new.json
    assert_json verdict.json '.findings[0].subject == "the run"'
}

@test "a negligible object may turn remote, unless the tolerances say otherwise" {
    make_report base 'object("grid"; 10000; 0), object("flag"; 100; 0)'
    make_report new 'object("grid"; 10000; 0), object("flag"; 25; 75)'
    judge 0 diff base.json new.json
    judge 1 diff base.json new.json --min-impact 0.5%
    judge 0 diff base.json new.json --min-impact 0.5 --max-rise 80
    refused "--max-rise is 'lots'" diff base.json new.json --max-rise lots
}

@test "false sharing that begins fails, even without placement, and its end is a gain" {
    local pad='.advice = {action: "pad", pattern: "false-sharing", share_of_run: 0.4}'
    local unplaced='.run.placement = "unknown"'
    make_report new "object(\"grid\"; 1000; 0), (object(\"table\"; 250; 750) | $pad)"
    judge 1 diff base.json new.json
    assert_json verdict.json '[.findings[] | [.id, .measure]] == [["id-table", "false-sharing"]]'
    judge 0 diff new.json new.json
    judge 0 diff new.json base.json
    assert_json verdict.json 'object("table").outcome == "better"'
    jq "$unplaced" base.json >blind-base.json
    jq "$unplaced" new.json >blind-new.json
    judge 1 diff blind-base.json blind-new.json
    jq '.objects[1].advice.share_of_run = 0.06' new.json >slight.json
    judge 0 diff base.json slight.json
}

@test "a few cached pages may lie anywhere, but a larger cached object may not" {
    local moved='(object("grid"; 250; 750) | .advice = {action: "none", pattern: "cache-resident", hot_bytes: SIZE}), object("table"; 250; 750)'
    make_report few "${moved/SIZE/16384}"
    judge 0 diff base.json few.json
    assert_json verdict.json 'object("grid").remote_share_change.low > 0.5'
    make_report larger "${moved/SIZE/2000000}"
    judge 1 diff base.json larger.json
}

@test "a renamed site is matched by similarity and judged" {
    make_report new '(object("mesh"; 1000; 0) | used_in("use_grid")), object("table"; 250; 750)'
    judge 0 diff base.json new.json
    assert_json verdict.json 'object("mesh") | .match == "similar" and .base.id == "id-grid"'
    make_report new '(object("mesh"; 250; 750) | used_in("use_grid")), object("table"; 250; 750)'
    judge 1 diff base.json new.json
    assert_json verdict.json '.findings[0].measure == "remote-share"'
}

@test "a short run is told how much longer it needs, and that is enough" {
    make_report short 'object("grid"; 30; 0), object("table"; 10; 20)'
    judge 3 diff short.json short.json
    times=$(query verdict.json '.findings[0].times_longer')
    assert_json verdict.json ".findings[0].message | test(\"about $times times as long\")"
    make_report longer "object(\"grid\"; 30 * $times; 0), object(\"table\"; 10 * $times; 20 * $times)"
    judge 0 diff longer.json longer.json
}

@test "nothing passes for lack of data" {
    for edit in '.run.complete = false' '.run.lost = 5000' '.objects = []' \
        '.run.placement = "unknown" | .objects[] |= (.local = null | .remote = null | .matrix = null)'; do
        jq "$edit" base.json >new.json
        judge 3 diff base.json new.json
        judge 3 diff new.json base.json
    done
    assert_json verdict.json '.objects[].base | .remote == null and .remote_share == null'
}

@test "pooled runs add up, and their spread widens the interval" {
    make_report short 'object("table"; 50; 150)'
    judge 3 diff short.json short.json
    judge 0 diff short.json short.json --also-base short.json --also-new short.json
    assert_json verdict.json '.base.runs == 2 and .objects[0].new.remote == 300'
    judge 0 diff base.json base.json --also-new base.json --also-new base.json
    assert_near verdict.json 'object("table").remote_ratio.value' 1 0.01
    make_report erratic 'object("grid"; 1000; 0), object("table"; 750; 2250)'
    judge 3 diff base.json base.json --also-new erratic.json
}

@test "runs that cannot be compared are refused with the reason" {
    jq '.run.source = "pebs"' base.json >new.json
    refused 'from the source timer and new.json from pebs' diff base.json new.json
    jq '.run.nodes = 2' base.json >new.json
    refused 'has 4 nodes and new.json has 2' diff base.json new.json
    jq '.run.placement = "measured"' base.json >new.json
    refused 'placement is predicted in base.json and measured in new.json' diff base.json new.json
}

@test "a baseline with CRLF, a BOM, odd spacing and letter case gives the same verdict" {
    make_report new 'object("grid"; 250; 750), object("table"; 250; 750)'
    judge 1 diff base.json new.json
    mv verdict.json clean.json
    sed -i -E 's/"[a-z_]+":/\U&/; s/"(timer|predicted|heap|id-table)"/\U&/' base.json
    sed -i '1s/^/\xef\xbb\xbf/; s/: /\t:  /; s/$/ \r/' base.json
    judge 1 diff base.json new.json
    cmp verdict.json clean.json
    sed -i '5s/^/<<<<<<< /' base.json
    refused 'base.json, line 5' diff base.json new.json
}

@test "names stay text in every format" {
    # shellcheck disable=SC2016
    make_report new 'object("a<b>&\"|*`@team\u001b[2J\uffff"; 250; 750), object("table"; 250; 750)'
    run memwatch diff base.json new.json -o - -o v.md -o v.xml
    assert_status 1
    [[ $output != *$'\e'* ]]
    assert_contains "$(xmllint --xpath 'string(//failure)' v.xml)" 'a<b>&"|*'
    assert_contains "$(<v.md)" 'a\<b\>\&"\|\*\`@&#8288;team'
}
