# Reports for the tests of the formats, made from the saved recording so that every run sees the same figures.
# shellcheck shell=bash disable=SC2016

# Markup for each format, and a spreadsheet formula.
export HOSTILE='=cmd|"/c calc"!A1;@SUM(1,2) </script><img src=//example.invalid/x onerror=alert(1)><!-- **b** [a](b) `c` &amp; \ é'

# Writes small.json, and from it hostile.json, unknown.json (no placement) and unsampled.json (no addresses).
make_reports() {
    memwatch report "$ROOT/tests/cli/version1/recording" --nodes 4 -o small.json
    echo "int x; /* $HOSTILE */" >source.c
    jq --arg path "$PWD/source.c" 'walk(
        if type != "object" then . else
            with_entries(if .key | IN("name", "function", "file", "variable", "program", "summary", "text", "host")
                         then .value = env.HOSTILE else . end)
            | if has("line") then . + { line: 1, $path } else . end
        end)' small.json >hostile.json
    jq '.run.placement = "unknown" | del(.run.verdict) | walk(
        if type != "object" then . else
            with_entries(if .key | IN("local", "remote", "matrix", "node", "node_load", "pages") then .value = null
                         elif .key == "advice" then .value = { action: "none" }
                         elif .key | startswith("page_node") then .value[] = null else . end)
        end)' small.json >unknown.json
    record unsampled MEMWATCH_SOURCE=none sort small.json && report_json unsampled
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" && make_reports
}

setup() {
    enter_test_folder
    cp "$BATS_FILE_TMPDIR"/*.json .
}
