#!/usr/bin/env bats
# Uses the HTML page in Chromium. `browse` also fails on any console message or network request.
# shellcheck disable=SC2016

load helpers
load exports

ROWS="[...document.querySelectorAll('#objects tbody tr')]"
DETAILS="document.querySelector('#details')"
TITLE="$DETAILS.querySelector('h2').textContent"

browse() {
    command -v "${CHROMIUM:-chromium}" >/dev/null || skip "no Chromium; name it in \$CHROMIUM"
    limited 120 browse.log "$ROOT/tests/cli/browse" "$@" || fail "$(<browse.log.err)"
}

# literal FILE FILTER: the value, as the script spells it.
literal() {
    jq -c "$2" "$1"
}

@test "the page has the verdict, the matrix and each object's charts, in light and dark" {
    memwatch report small.json -o page.html
    local background='getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]'
    browse page.html \
        "check:document.querySelector('#verdict').textContent === $(literal small.json .run.verdict.summary)" \
        "check:document.querySelector('.matrix').querySelectorAll('tbody td').length === 16" \
        "check:$ROWS.length === $(literal small.json .run.sampled_objects)" \
        "check:$TITLE === $(literal small.json '.objects[0].name')" \
        "check:$DETAILS.querySelectorAll('.heat').length === $(literal small.json '[.objects[0].map.rows[][] | select(. > 0)] | length')" \
        "check:$DETAILS.querySelectorAll('.timeline rect.remote').length === $(literal small.json '[.objects[0].timeline.remote[] | select(. > 0)] | length')" \
        "check:$DETAILS.textContent.includes($(literal small.json '.objects[0].advice.summary'))" \
        'click:[type=checkbox]' "check:$ROWS.length === $(literal small.json '.objects | length')" \
        scheme:dark "check:$background < 50" 'click:#theme' "check:$background > 200" \
        size:400x800 'check:document.documentElement.scrollWidth <= 400'
}

@test "64 threads and 5,000 objects are sorted, searched and chosen by keyboard alone" {
    jq '.objects[0] as $first
        | .objects = [range(5000) as $i | $first
            | if $i > 0 then del(.map, .threads, .timeline, .matrix) else
                .threads = [range(64) as $thread | .threads[0] + { $thread }] | .map.rows = [range(64) | [range(32) | 1]]
              end
            | . + { id: "id\($i)", name: "table_\($i)", bytes: ($i + 1) }]
        | .objects[7].bytes = null' small.json >large.json
    memwatch report large.json -o page.html
    browse page.html "check:$DETAILS.querySelectorAll('.heat').length === 64 * 32 && $ROWS.length === 100" \
        key:/ key:Enter key:End key:ArrowDown "check:$TITLE === 'table_100' && location.hash === '#id100'" \
        key:/ key:Tab key:Tab key:Tab key:Enter "check:${ROWS}[0].textContent.includes('table_4999')" \
        key:Enter "check:${ROWS}[0].textContent.includes('table_0') && ${ROWS}[7].textContent.includes('table_8')" \
        key:/ 'type:TABLE_432' "check:$ROWS.length === 11" key:Enter key:ArrowDown "check:$TITLE === 'table_4320'" \
        key:/ 'type: nothing' "check:$ROWS.length === 0"
}

@test "markup in names, paths and source stays text" {
    memwatch report hostile.json -o page.html
    local text
    text=$(jq -n env.HOSTILE)
    browse page.html "check:$TITLE === $text" "check:document.querySelector('.marked code').textContent.includes($text)" \
        "check:document.querySelectorAll('img, script').length === 2"
}

@test "the page shows no zero for what was not measured" {
    memwatch report unknown.json -o page.html
    browse page.html "check:$ROWS.every(row => row.cells[4].textContent === '\u2013')" \
        "check:!document.querySelector('.matrix, rect.remote, rect.local') && !/\b0% remote|NaN|null/.test(document.body.innerText)"
    memwatch report unsampled.json -o page.html
    browse page.html "check:$ROWS.length > 0 && $ROWS.every(row => row.cells[3].textContent === '\u2013')"
}

@test "diff shows before beside after, with objects that came and went; check shows its limits" {
    jq '.objects[0] |= . + { local: .samples, remote: 0 } | .objects += [.objects[0] + { id: "old", name: "old", kind: "file" }]' \
        hostile.json >base.json
    run memwatch diff base.json hostile.json -o page.html -o verdict.json
    assert_status 1
    assert_json verdict.json 'has("reports") | not'
    browse page.html "check:document.querySelector('#verdict h2').textContent === $(literal verdict.json .summary)" \
        "check:$ROWS.length === $(literal verdict.json '.objects | length') && /^0% . [1-9]/.test(${ROWS}[0].cells[4].textContent)" \
        "check:$DETAILS.querySelectorAll('.map').length === 2 && !document.querySelector('img')" \
        key:/ type:vanished key:Enter "check:$TITLE === 'old' && $DETAILS.querySelectorAll('.map').length === 1" \
        'click:#verdict a' "check:$TITLE !== 'old'"
    run memwatch check hostile.json --budget "$ROOT/tests/cli/saved-0.1.budget" -o page.html
    browse page.html "check:document.querySelector('.plain').rows.length > 1 && $ROWS.length > 0"
}
