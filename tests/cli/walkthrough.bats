#!/usr/bin/env bats
# Runs the commands of docs/walkthrough.md as they are written.

# shellcheck disable=SC2016

load helpers

# output_of TEXT: what the first command with that text printed.
output_of() {
    cat "output-$(grep -nF -m 1 "$1" commands | cut -d: -f1)"
}

@test "the walkthrough leads from the symptom to a gate" {
    need_page_faults
    ln -s "$BUILD" build
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/walkthrough.md" >commands
    number=0
    while read -r command; do
        number=$((number + 1))
        # On one node the plan changes nothing, and two short runs may be too little to prove that.
        [[ $command != *'diff before planned'* ]] || command+=' || (($? == 3))'
        limited 120 "output-$number" bash -c "$command" </dev/null || fail "$command" "$(cat "output-$number"*)"
    done <commands

    assert_contains "$(output_of 'report before')" 'Worth acting'
    assert_contains "$(output_of 'show before')" 'Advice       parallel-init.'
    assert_contains "$(output_of 'show before')" 'Change       fill (triad.c:'
    [[ $(grep -c '^    blocks 1[:0-9]* 2[:0-9]* 3[:0-9]* 0[:0-9]*$' triad.plan) == 3 ]]
    assert_contains "$(output_of 'diff before after')" 'Pass, with a gain'
    assert_contains "$(output_of 'check after')" 'Pass'
    assert_contains "$(output_of 'check before')" 'first touch     fill (triad.c:'
    assert_contains "$(output_of 'check before')" 'status 1'
}
