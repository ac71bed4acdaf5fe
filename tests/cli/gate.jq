# Makes small reports for the tests of diff and check.

# An object whose pages all lie on node 0 of 4. It is allocated in make_NAME and used in use_NAME.
def object($name; $local; $remote):
    { id: "id-\($name)", name: "make_\($name) (app.c:10)", kind: "heap", allocations: 1, bytes: 1048576,
      stack: [{ function: "make_\($name)", file: "app.c", line: 10 }, { function: "main", file: "app.c", line: 90 }],
      samples: ($local + $remote), local: $local, remote: $remote,
      first_touch: [{ function: "fill_\($name)", file: "app.c", line: 20 }],
      access_lines: [{ function: "use_\($name)", file: "app.c", line: 30, samples: ($local + $remote) }],
      matrix: [[$local, 0, 0, 0], [$remote, 0, 0, 0]] };

def spread: .matrix = [[range(4) as $_ | .samples / 4 | floor]];

def used_in($function): .access_lines[0].function = $function;

def counted($per_sample): .counted = { samples, accesses: (.samples * $per_sample), per_sample: $per_sample };

def timeline(shares): .samples as $all | [shares] as $shares | ($all / ($shares | length)) as $each
    | .timeline = { samples: [$shares[] | $each], remote: [$shares[] * $each] };

def latency($cycles): .latency = { samples, total: (.samples * $cycles) };

# Turns a list of objects into a report.
def report:
    { schema: 1,
      run: { source: "timer", placement: "predicted", nodes: 4, period_ns: 1000000, lost: 0, complete: true,
             samples: (map(.samples) | add), node_load: ([.[].matrix[]] | transpose | map(add)) },
      objects: . };
