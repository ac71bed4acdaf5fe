#include "analysis/topology.h"

#include <string.h>

#define NODE_DIR "/sys/devices/system/node/"

/* Expands a kernel list such as "0-3,8". Numbers from `limit` on, and any out of order, are left out. */
static GArray *parse_list(const char *text, unsigned limit)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    unsigned next = 0;
    for (char *end; text && g_ascii_isdigit(*text); text = end + (*end == ',')) {
        uint64_t first = g_ascii_strtoull(text, &end, 10);
        uint64_t last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
        for (next = MIN(MAX(first, next), limit); next <= last && next < limit; next++)
            g_array_append_val(numbers, next);
    }
    return numbers;
}

static const char *node_fact(const struct mw_host *host, unsigned id, const char *name)
{
    char path[64];
    g_snprintf(path, sizeof(path), NODE_DIR "node%u/%s", id, name);
    return g_hash_table_lookup(host->facts, path);
}

static GArray *online_nodes(const struct mw_host *host)
{
    return parse_list(g_hash_table_lookup(host->facts, NODE_DIR "online"), MW_NODE_IDS);
}

static void list_nodes(struct mw_nodes *nodes, const struct mw_trace *trace)
{
    bool online[MW_NODE_IDS] = { false };
    for (guint i = 0; i < trace->hosts->len; i++) {
        g_autoptr(GArray) ids = online_nodes(trace->hosts->pdata[i]);
        for (guint j = 0; j < ids->len; j++)
            online[g_array_index(ids, unsigned, j)] = true;
    }
    memset(nodes->index_of_id, MW_NO_NODE, sizeof(nodes->index_of_id));
    for (unsigned id = 0; id < MW_NODE_IDS && nodes->count < MW_MAX_NODES; id++) {
        if (!online[id])
            continue;
        nodes->index_of_id[id] = nodes->count;
        nodes->list[nodes->count++].id = id;
    }
    nodes->real_count = nodes->count;
}

void mw_topology_set_cpu(GArray *node_of_cpu, unsigned cpu, uint8_t node)
{
    while (node_of_cpu->len <= cpu)
        g_array_append_vals(node_of_cpu, &(uint8_t){ MW_NO_NODE }, 1);
    g_array_index(node_of_cpu, uint8_t, cpu) = node;
}

/* The kernel lists distances in the order of the online nodes, whatever their numbers. */
static void read_distances(struct mw_nodes *nodes, struct mw_node *node, const char *text, GArray *online)
{
    for (guint i = 0; text && i < online->len; i++) {
        char *end;
        uint64_t distance = g_ascii_strtoull(text, &end, 10);
        uint8_t other = nodes->index_of_id[g_array_index(online, unsigned, i)];
        if (other != MW_NO_NODE)
            node->distances[other] = MIN(distance, UINT8_MAX);
        text = end;
    }
}

static void read_host(struct mw_nodes *nodes, const struct mw_host *host)
{
    const char *memory_list = g_hash_table_lookup(host->facts, NODE_DIR "has_memory");
    g_autoptr(GArray) online = online_nodes(host);
    g_autoptr(GArray) with_memory = memory_list ? parse_list(memory_list, MW_NODE_IDS) : g_array_ref(online);
    for (guint i = 0; i < with_memory->len; i++) {
        uint8_t index = nodes->index_of_id[g_array_index(with_memory, unsigned, i)];
        if (index != MW_NO_NODE)
            nodes->list[index].has_memory = true;
    }
    for (unsigned index = 0; index < nodes->count; index++) {
        struct mw_node *node = &nodes->list[index];
        const char *cpu_list = node_fact(host, node->id, "cpulist");
        g_autoptr(GArray) cpus = parse_list(cpu_list, MW_MAX_CPUS);
        for (guint i = 0; i < cpus->len; i++)
            mw_topology_set_cpu(nodes->node_of_cpu[host->index], g_array_index(cpus, unsigned, i), index);
        node->has_cpus |= cpus->len > 0;
        node->cpus = node->cpus ? node->cpus : cpu_list;
        read_distances(nodes, node, node_fact(host, node->id, "distance"), online);
    }
}

static uint8_t nearest_memory(const struct mw_nodes *nodes, unsigned index)
{
    const struct mw_node *node = &nodes->list[index];
    unsigned best = index;
    for (unsigned other = 0; !node->has_memory && other < nodes->count; other++)
        if (nodes->list[other].has_memory &&
            (best == index || node->distances[other] < node->distances[best]))
            best = other;
    return best;
}

void mw_topology_read(struct mw_nodes *nodes, const struct mw_trace *trace)
{
    list_nodes(nodes, trace);
    for (guint i = 0; i < trace->hosts->len; i++)
        read_host(nodes, trace->hosts->pdata[i]);
    for (unsigned index = 0; index < nodes->count; index++) {
        nodes->list[index].home = nearest_memory(nodes, index);
        nodes->list[index].is_tier = nodes->list[index].has_memory;
    }
    for (unsigned index = 0; index < nodes->count; index++)
        if (nodes->list[index].has_cpus)
            nodes->list[nodes->list[index].home].is_tier = false;
}
