/* Reports for real machines' topologies, from $MW_SHARED. Each node with CPUs reads each node with memory
 * once. */
#include "recording.h"
#include "report/format.h"

#include <unistd.h>

struct machine {
    const char *name;
    const char *ids;   /* of its nodes */
    const char *words; /* that its text report must hold */
    uint64_t local, remote, tier;
};

static struct machine machines[] = {
    { "memorysidecaches", "0 1 2 3", "remote nodes are from 11 to 21 away", 4, 12, 0 },
    { "48amd64-4pa2n6c-sparse", "0 1 2 33 34 45 72 73", "from node 73", 8, 56, 0 },
    { "nvidiagpunumanodes", "0 8 250 251 252 253 254 255", "nodes without CPUs (250, 251,", 2, 2, 12 },
    { "fakememinitiators-1np2c_1npp_gi", "0 1 2 3 4 5 6 7 8 9 10", "node 1; its threads count as on node 8",
      4, 12, 8 },
    { "20em64t-hybrid-1p6c2t_2ca4co1t", "0 1", "predicted from first touch for 2 nodes", 1, 0, 0 },
    { "offline-cpu0-node0", "0 1", "predicted from first touch for 2 nodes", 1, 0, 0 },
};

static void unpack(const char *name)
{
    const char *shared = g_getenv("MW_SHARED");
    char archive[PATH_MAX];
    g_snprintf(archive, sizeof(archive), "%s/data/topologies/hwloc-%s.tar.gz", shared ? shared : "../shared",
               name);
    if (access(archive, R_OK) != 0)
        skip();
    char *command[] = { "tar",         "xf",       archive, "-C", made.dir, "--strip-components=1",
                        "--wildcards", "*/node/*", nullptr };
    assert_true(g_spawn_sync(nullptr, command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr,
                             nullptr, nullptr, nullptr));
}

static char *read_fact(const char *name, int node, char **path)
{
    *path =
        node < 0 ? g_strconcat(NODE_DIR, name, nullptr) : g_strdup_printf(NODE_DIR "node%d/%s", node, name);
    g_autofree char *unpacked = g_strconcat(made.dir, *path, nullptr);
    char *content = nullptr;
    g_file_get_contents(unpacked, &content, nullptr, nullptr);
    return content;
}

/* Returns the file's first number, or -1. */
static long copy_fact(const char *name, int node)
{
    g_autofree char *path = nullptr, *content = read_fact(name, node, &path);
    if (content)
        fact(path, content);
    return content && g_ascii_isdigit(*content) ? strtol(content, nullptr, 10) : -1;
}

/* The synthetic machine has a cpumap only, where a kernel always gives a cpulist too. */
static long first_cpu_of(int node)
{
    long cpu = copy_fact("cpulist", node);
    g_autofree char *path = nullptr, *map = read_fact("cpumap", node, &path);
    if (cpu >= 0 || !map ||
        (cpu = ffsl(strtol(strrchr(map, ',') ? strrchr(map, ',') + 1 : map, nullptr, 16)) - 1) < 0)
        return cpu;
    g_autofree char *list_path = g_strdup_printf(NODE_DIR "node%d/cpulist", node),
                    *list = g_strdup_printf("%ld", cpu);
    fact(list_path, list);
    return cpu;
}

static void describe_machine(long first_cpus[MW_MAX_NODES + 1])
{
    BEGIN_IMAGE(.key = 1, .flags = MW_PROCESS_TOUCHES | MW_PROCESS_PAGE_NODES);
    copy_fact("online", -1);
    copy_fact("has_memory", -1);
    for (int node = 0; node <= MW_MAX_NODES; node++) {
        first_cpus[node] = first_cpu_of(node);
        copy_fact("distance", node);
    }
}

static char *text_of(const struct mw_profile *profile)
{
    char *text = nullptr;
    size_t bytes;
    json_auto_t *document = mw_document_new(profile, nullptr);
    FILE *out = open_memstream(&text, &bytes);
    mw_text_write(document, &(struct mw_format_options){ 0 }, out);
    fclose(out);
    return text;
}

static void check_report(const struct machine *machine, const struct mw_profile *profile)
{
    g_autoptr(GString) ids = g_string_new(nullptr);
    for (unsigned i = 0; i < profile->nodes->count; i++)
        g_string_append_printf(ids, "%s%u", i ? " " : "", profile->nodes->list[i].id);
    assert_string_equal(ids->str, machine->ids);
    assert_int_equal(profile->counts[MW_LOCAL], machine->local);
    assert_int_equal(profile->counts[MW_REMOTE], machine->remote);
    assert_int_equal(profile->counts[MW_TIER], machine->tier);
    g_autofree char *text = text_of(profile);
    if (!strstr(text, machine->words))
        fail_msg("'%s' is not in:\n%s", machine->words, text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        assert_in_range(strlen(*line), 0, 80);
}

static void gives_a_sensible_report(void **state)
{
    const struct machine *machine = *state;
    long first_cpus[MW_MAX_NODES + 1];
    unpack(machine->name);
    describe_machine(first_cpus);
    const struct mw_nodes *nodes = analyse((struct mw_profile_options){ 0 })->nodes;
    BEGIN_IMAGE(.key = 2, .time_ns = 2000 * MS, .flags = MW_PROCESS_TOUCHES | MW_PROCESS_PAGE_NODES);
    if (nodes->is_virtual)
        SAMPLE(2001, 0);
    for (int from = 0; !nodes->is_virtual && from <= MW_MAX_NODES; from++)
        for (unsigned to = 0; first_cpus[from] >= 0 && to < nodes->count; to++)
            if (nodes->list[to].has_memory)
                SAMPLE(2001, to, .cpu = first_cpus[from], .node_plus_1 = nodes->list[to].id + 1);
    check_report(machine, analyse((struct mw_profile_options){ 0 }));
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(machines)];
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        tests[i] = (struct CMUnitTest){ machines[i].name, gives_a_sensible_report, make_folder, remove_folder,
                                        &machines[i] };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
