#!/usr/bin/env bats
# The record command.

load helpers

@test "flags become variables, and the program's own flags are left alone" {
    MEMWATCH_RUN=outer LD_PRELOAD=libm.so.6 memwatch record -q -o run --rate 500 env -u HOME >environment
    grep -qx MEMWATCH_RATE=500 environment
    grep -q '^LD_PRELOAD=/.*/libmemwatch.so:libm.so.6$' environment
    report_json run
    assert_json run.json '.run | .complete and .runs != ["outer"]'
}

@test "the exit status and a fatal signal are passed on" {
    run memwatch record -q -o run -- sh -c 'exit 7'
    assert_status 7
    # shellcheck disable=SC2016
    run memwatch record -q -o run -- sh -c 'kill -TERM $$'
    assert_status 143
}

@test "a signal sent to record reaches the program" {
    # shellcheck disable=SC2016
    run limited 20 log "$MEMWATCH" record -q -o run -- \
        sh -c 'trap "exit 9" TERM; (kill -TERM $PPID); while :; do sleep 0.05; done'
    assert_status 9
}

@test "a bad flag or a missing program runs nothing" {
    run memwatch record --rate 1 -- touch ran
    assert_status 2
    assert_contains "$output" "from 10 to"
    [[ ! -e ran ]]
    run memwatch record -- ./absent
    assert_status 2
    assert_contains "$output" "not found"
}

@test "a static program runs, and the user is told why nothing was recorded" {
    gcc -static -xc - -o static <<<'int main(void) { return 3; }'
    run memwatch record -o run -- ./static
    assert_status 3
    assert_contains "$output" "statically linked"
    ((${#lines[@]} == 1))
    printf '#!%s/static\n' "$PWD" >script
    chmod +x script
    run memwatch record -o run -- ./script
    assert_contains "$output" "/static: it is statically linked"
}

@test "the library is found under any prefix" {
    mkdir -p prefix/bin prefix/lib64
    cp "$MEMWATCH" prefix/bin/
    run prefix/bin/memwatch record true
    assert_status 2
    assert_contains "$output" "no libmemwatch.so"
    cp "$PRELOAD" prefix/lib64/
    prefix/bin/memwatch record -o run true
    memwatch report run
}
