#!/usr/bin/env bats
# bats file_tags=postproc

load helpers
load perf_data

COFFEE_LAKE=data/recordings/coffee-lake-loads-stores.data

need_perf() {
    perf record -q -e page-faults:u -o /dev/null true 2>/dev/null || skip "perf cannot record here"
}

assert_same_samples_as_perf() {
    perf script -f --ns -F tid,time,addr,data_src,weight,ip -i "$1" 2>/dev/null |
        awk '{ sub(":", "", $2); print $1, $2, $3, $4, $(NF - 1), $NF }' | sort >expected
    "$PROGRAMS/list_samples" "$2"/*/*/*-t*.mw | sort >found
    [[ $(wc -l <expected) == "$3" ]]
    diff expected found
}

# assert_refused FILE PART
assert_refused() {
    run memwatch import "$1" -o out
    assert_status 2
    assert_contains "$output" "memwatch: cannot import $1: "
    assert_contains "$output" "$2"
    [[ ! -e out ]]
}

@test "a real recording gives its loads and stores by level" {
    need_shared "$COFFEE_LAKE"
    memwatch import "$SHARED/$COFFEE_LAKE" -o out
    report_json out
    assert_json out.json '.run | .source == "pebs" and .samples == 698 and .addressed == 698 and .complete'
    assert_json out.json '.run.placement == "unknown"'
    assert_json out.json '.run.levels | with_entries(select(.value > 0)) ==
        { l1: (185 + 493), lfb: 12, l3: 6, local_dram: 1, unknown: 1 }'
}

@test "a real recording imports sample for sample as perf lists it" {
    need_shared "$COFFEE_LAKE"
    perf version || skip "perf is not installed"
    memwatch import "$SHARED/$COFFEE_LAKE" -o out
    assert_same_samples_as_perf "$SHARED/$COFFEE_LAKE" out 698
}

@test "physical addresses give measured placement" {
    "$ROOT/tests/cli/two-node-perf-data" 400 >perf.data
    memwatch import perf.data -o out
    report_json out
    assert_json out.json '.run | .placement == "measured" and .nodes == 2 and .lost == 25'
    assert_json out.json '.run.levels | .local_dram == 100 and .remote_dram == 300'
    assert_json out.json '.objects[0] | .kind == "mmap" and .bytes == 2097152 and .local == 100 and .remote == 300'
    if perf version; then assert_same_samples_as_perf perf.data out 400; fi
}

@test "samples go to globals and mappings, through fork, with call chains and registers in between" {
    need_perf
    perf_faults perf.data -g --user-regs --sample-cpu -- "$PROGRAMS/touch_kinds"
    pass_for_hardware perf.data
    memwatch import perf.data -o out
    report_json out
    assert_json out.json '.run.processes == 2'
    assert_json out.json 'object("^big_table$") | .kind == "global" and .samples == 300'
    assert_json out.json '[.objects[] | select(.kind == "mmap") | .samples] | contains([200, 150])'
    assert_json out.json '[.objects[] | select(.kind == "shared") | .samples] == [100]'
}

@test "a process that was running before perf has its own mappings, not its parent's" {
    need_perf
    mkfifo go
    # shellcheck disable=SC2016
    sh -c '"$0" wait <go & echo $$,$! >pids; wait' "$PROGRAMS/touch_kinds" 3>&- &
    exec 4>go
    until [[ -s pids && $(readlink "/proc/$(cut -d, -f2 pids)/exe") == */touch_kinds ]]; do sleep 0.05; done
    perf_faults perf.data -p "$(<pids)" -- sh -c 'echo >go; exec sleep 5' || (($? == 143)) # perf ends the sleep
    exec 4>&-
    pass_for_hardware perf.data
    memwatch import perf.data -o out
    report_json out
    assert_json out.json '(.run.program | test("touch_kinds")) and samples("^big_table$") > 0'
}

@test "a program rebuilt since gives no names" {
    need_perf
    cp "$PROGRAMS/touch_kinds" app
    perf_faults perf.data -- ./app
    pass_for_hardware perf.data
    cc -D_GNU_SOURCE -Dbig_table=other_table "$ROOT/tests/programs/touch_kinds.c" -o app
    memwatch import perf.data -o out
    report_json out
    assert_json out.json 'samples("_table") == 0'
}

@test "a file cut short gives its first part, marked incomplete" {
    "$ROOT/tests/cli/two-node-perf-data" 400 >whole.data
    head -c $((240 + 100 * 80 + 11)) whole.data >perf.data
    memwatch import perf.data -o out
    report_json out
    assert_json out.json '.run | .samples == 100 and .complete == false'
}

@test "files without memory samples get the command to use" {
    need_perf
    perf record -q -N -e cpu-clock:u -d -o clock.data -- awk 'BEGIN { while (i < 1e6) i++ }'
    assert_refused clock.data "no memory samples (its first event is cpu-clock:u); record with 'perf mem record"
    perf_faults faults.data -- true
    assert_refused faults.data "no memory samples"
}

@test "forms that are not read are named" {
    need_perf
    perf_faults - -- true >pipe.data
    assert_refused pipe.data "written to a pipe"
    if perf_faults small.data -z -- true; then assert_refused small.data "without -z"; fi
    if perf_faults folder --threads -- true; then
        assert_refused folder "without --threads"
        assert_refused folder/data "without --threads"
    fi
}

@test "other files are refused" {
    assert_refused absent "No such file"
    : >empty
    assert_refused empty "not a perf.data file"
    printf 2ELIFREP >swapped
    assert_refused swapped "byte order"
    printf PERFILE2 >stub
    assert_refused stub "damaged or cut"
}
