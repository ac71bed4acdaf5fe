# Workloads for packaged programs, shared by the tests and the benchmarks. Each function prints nothing that
# changes from run to run, and runs its program under "${RUN[@]}". SCALE=1 takes about a third of a second.
# shellcheck shell=bash disable=SC2016

run_sqlite3() {
    "${RUN[@]}" sqlite3 :memory: "
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $((SCALE * 200000)))
            SELECT i, (i * 7919) % 100003 AS k, printf('row %x', i * 31) AS s FROM n;
        CREATE INDEX by_key ON t(k);
        SELECT count(*), sum(length(b.s)) FROM t a JOIN t b ON b.i = a.k;
        SELECT k, count(*) FROM t GROUP BY k ORDER BY 2 DESC, 1 LIMIT 3;"
}

run_perl() {
    "${RUN[@]}" perl -e 'for my $round (1 .. $ARGV[0]) { my %seen; $seen{"key" . $_ * 7919 % 150001} .= "x" for 1 .. 400000;
        my $sum = 0; $sum += length $seen{$_} for sort keys %seen; print "$sum\n" }' "$SCALE"
}

run_python3() {
    "${RUN[@]}" /usr/bin/python3 -c 'import json, sys
for _ in range(int(sys.argv[1])):
    rows = [{"key": i * 7919 % 100003, "text": "row %x" % i} for i in range(200000)]
    rows.sort(key=lambda row: row["key"])
    print(len(json.loads(json.dumps(rows))), sum(len(row["text"]) for row in rows))' "$SCALE"
}

numbers() {
    [[ -e numbers-$SCALE ]] || seq $((SCALE * 120000)) | awk '{ print $1 * 7919 % 1000003, "line", $1 % 977 }' >"numbers-$SCALE"
    echo "numbers-$SCALE"
}

run_xz() {
    "${RUN[@]}" xz -T2 -3 --block-size=1MiB -c "$(numbers)" >output && cksum <output
}

run_g++() {
    local headers=(map string vector algorithm)
    ((SCALE == 1)) || headers+=(regex)
    {
        printf '#include <%s>\n' "${headers[@]}"
        echo 'int f(std::map<std::string, std::vector<int>> &m) { for (auto &e : m) std::sort(e.second.begin(), e.second.end()); return m["a"].size(); }'
        ((SCALE == 1)) || echo 'bool g(const char *s) { return std::regex_match(s, std::regex("a+b")); }'
    } >source.cc
    "${RUN[@]}" g++ -O2 -S source.cc -o - >output && cksum <output
}

run_bash() {
    "${RUN[@]}" bash -c 'for ((i = 0; i < $1 * 60000; i++)); do word="w$((i % 97))"; sum=$((sum + ${#word})); done; echo "$sum"' - "$SCALE"
}

run_sort() {
    LC_ALL=C "${RUN[@]}" sort --parallel=2 -k3,3n -k1,1 "$(numbers)" "$(numbers)" "$(numbers)" >output && cksum <output
}

run_jq() {
    "${RUN[@]}" jq -n "[range($((SCALE * 80000))) | {key: (. * 7919 % 1009), text: tostring}] | group_by(.key) | map(length) | max"
}

run_zstd() {
    "${RUN[@]}" zstd -T2 -12 -B1MiB -c "$(numbers)" "$(numbers)" "$(numbers)" >output && cksum <output
}
