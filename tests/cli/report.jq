# Functions over a JSON report, for the filters given to query and assert_json.

# The most costly object whose name matches.
def object($pattern):
    first(.objects[] | select(.name | test($pattern))) // error("no object matches \($pattern)");

# The samples of all objects whose names match.
def samples($pattern): [.objects[] | select(.name | test($pattern)) | .samples] | add // 0;

def remote_percent: 100 * .remote / (.local + .remote);

# The same, with each node's threads weighing alike. A busy host gives an emulated machine's CPUs very unequal
# numbers of timer interrupts.
def even_remote_percent:
    [.matrix | to_entries[] | (.value | add) as $all | select($all > 0) | 100 - 100 * .value[.key] / $all]
    | add / length;

# What a failed assertion prints.
def outline:
    (.run // del(.objects) | tojson | .[:1500]),
    (.objects[:8][]? | with_entries(select(.value | type != "array")) | tojson | .[:400]);

# The objects whose call paths pass through a function, and their samples.
def passing($function): .objects[] | select(any(.stack[]; .function // "" | test("(^|::)\($function)\\b")));
def through($function): [passing($function) | .samples] | add // 0;
