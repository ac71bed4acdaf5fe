#!/usr/bin/env bats
# Programs whose remote shares follow from their code, predicted for four nodes.

load helpers
load known_answers

setup() {
    enter_test_folder
    need_page_faults
}

@test "predicted remote shares are within 5 points of the truth" {
    record_known_answers host MEMWATCH_RATE=4000 MILLISECONDS=400
    report_known_answers host --nodes 4
    assert_json host-serial.json '.run.placement == "predicted" and .run.nodes == 4'
    assert_known_answers host 5 remote_percent
}

@test "each example's fix removes its remote accesses" {
    for example in triad stencil; do
        NODES=4 profile "$example" OMP_NUM_THREADS=4 "$EXAMPLES/$example"
        NODES=4 profile "$example-fixed" OMP_NUM_THREADS=4 "$EXAMPLES/$example" fixed
        cmp "$example.log" "$example-fixed.log"
        assert_near "$example.json" '.objects | max_by(.samples) | remote_percent' 75 15
        assert_near "$example-fixed.json" '.objects | max_by(.samples) | remote_percent' 0 10
    done
}
