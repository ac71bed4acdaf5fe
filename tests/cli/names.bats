#!/usr/bin/env bats
# bats file_tags=postproc
# Names for data and code: globals, Fortran, and binaries that are stripped, moved or rebuilt.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$PROGRAMS/named_data" app
    record run MEMWATCH_RATE=4000 ./app
}

# Every test starts with the binary as it was recorded, and may replace it.
setup() {
    cd "$BATS_FILE_TMPDIR" || return
    rm -rf app app.debug root
    cp "$PROGRAMS/named_data" app
}

@test "globals and statics are named by their symbols" {
    report_json run
    assert_json run.json 'object("^global_table$", "^file_table$", "^local_table$")
        | .kind == "global" and .bytes == 8388608 and .samples > 0'
    assert_json run.json 'object("^file_table$").site.file == "named_data.c"'
    assert_json run.json '.run.attributed >= 0.95 * .run.addressed'
}

@test "a touch inside memset is blamed on the line that called it" {
    report_json run
    [[ $(query run.json .run.placement) != unknown ]] || skip "perf events are not allowed"
    assert_json run.json 'object("^main ").first_touch[0] | .function == "fill_block" and .cause == "first-touch"'
}

@test "Fortran module arrays, common blocks and procedures have names" {
    profile fortran MEMWATCH_RATE=4000 "$PROGRAMS/named_fortran"
    assert_json fortran.json 'object("_MOD_density$", "^state_$") | .kind == "global" and .samples > 0'
    assert_json fortran.json 'object("solve \\(named_fortran.f90:") | .kind == "heap" and .samples > 0'
    assert_json fortran.json '[.objects[] | select(.name | contains("solve")) | [(.name | endswith(" #2")), .bytes / 8388608]]
        | sort == [[false, 1], [true, 2]]'
}

@test "a stripped binary gives offsets and sections, never a neighbour's name" {
    strip app
    report_json run
    assert_json run.json 'object("^.bss of app$") | .kind == "global" and .samples > 0'
    assert_json run.json 'object("^app\\+0x[0-9a-f]+$").bytes == 8388608'
}

@test "a separate debug file is found through its link" {
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    report_json run
    assert_json run.json 'object("^main \\(named_data.c:", "^file_table$").samples > 0'
}

@test "a debug file is fetched from debuginfod" {
    local id
    cc -O2 -g -Wl,--build-id "$ROOT/tests/programs/named_data.c" -o app
    record with-id MEMWATCH_RATE=4000 ./app
    id=$(readelf -n app | awk '/Build ID/ { print $3 }')
    mkdir -p "root/buildid/$id"
    objcopy --only-keep-debug app "root/buildid/$id/debuginfo"
    strip app
    DEBUGINFOD_URLS=file://$PWD/root DEBUGINFOD_CACHE_PATH=$PWD/root/cache report_json with-id
    assert_json with-id.json 'object("^main \\(named_data.c:").samples > 0'
}

@test "a rebuilt binary gives a warning and no names" {
    cp "$PROGRAMS/known_answers" app
    report_json run
    assert_json run.json 'any(.run.notes[]; .level == "warning" and (.text | test("app has been rebuilt.*--root")))'
    assert_json run.json '[.objects[].stack[].file | values] == []'
    assert_json run.json 'object("^app\\+0x").samples > 0'
}

@test "a binary of any size is known again after a copy, with or without a build id, and a changed one is not" {
    local link bytes
    for link in none,1000 none,1000000 sha1,1000; do
        bytes=${link#*,}
        echo "const char padding[$bytes] = { 1 };" >padding.c
        cc -O2 -g "-Wl,--build-id=${link%,*}" "$ROOT/tests/programs/named_data.c" padding.c -o built
        cp built app
        record "$link" ./app
        rm app && cp built app
        report_json "$link"
        assert_json "$link.json" 'object("^file_table$").samples > 0'
        sed -i 's/1 }/2 }/' padding.c
        cc -O2 -g "-Wl,--build-id=${link%,*}" "$ROOT/tests/programs/named_data.c" padding.c -o app
        report_json "$link"
        assert_json "$link.json" 'any(.run.notes[].text; test("app has been rebuilt"))'
    done
}

@test "--root finds the binaries of another machine" {
    mkdir -p "root/$PWD"
    mv app "root/$PWD/"
    run memwatch report run
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "is missing"
    report_json run --root root
    assert_json run.json 'object("^main \\(named_data.c:").samples > 0'
}
