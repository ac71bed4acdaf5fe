#include "analysis/nodes.h"

#include "analysis/topology.h"

#include <string.h>

#define DEFAULT_VIRTUAL_NODES 2

bool mw_host_balances(const struct mw_host *host)
{
    const char *setting = g_hash_table_lookup(host->facts, "/proc/sys/kernel/numa_balancing");
    return setting && setting[0] != '0';
}

static void make_virtual(struct mw_nodes *nodes, unsigned count)
{
    nodes->is_virtual = true;
    nodes->count = count;
    for (unsigned i = 0; i < count; i++)
        nodes->list[i] = (struct mw_node){ .id = i, .has_cpus = true, .has_memory = true, .home = i };
    for (unsigned i = 0; i < nodes->hosts; i++)
        g_array_set_size(nodes->node_of_cpu[i], 0);
}

static bool is_alive(const struct mw_image *image, uint64_t time_ns)
{
    return !image->ended || image->end_ns > time_ns;
}

/* Processes take slots as threads do. An exec keeps its slot, and an MPI rank has its own number. */
static void seat_processes(struct mw_nodes *nodes, const struct mw_host *host)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    g_autoptr(GHashTable) slot_of_pid = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < host->images->len; i++) {
        const struct mw_image *image = host->images->pdata[i];
        void *pid = GSIZE_TO_POINTER(image->record.pid);
        guint slot = GPOINTER_TO_UINT(g_hash_table_lookup(slot_of_pid, pid));
        if (slot >= slots->len || ((struct mw_image *)slots->pdata[slot])->record.pid != image->record.pid)
            for (slot = 0; slot < slots->len && is_alive(slots->pdata[slot], image->record.time_ns);)
                slot++;
        g_ptr_array_set_size(slots, (int)MAX(slots->len, slot + 1));
        slots->pdata[slot] = (void *)image;
        g_hash_table_insert(slot_of_pid, pid, GUINT_TO_POINTER(slot));
        uint64_t rank_plus_1 = image->record.rank_plus_1;
        nodes->first_node[image->index] = (rank_plus_1 ? rank_plus_1 - 1 : slot) % nodes->count;
    }
}

static uint8_t node_of_slot(const struct mw_nodes *nodes, const struct mw_thread *thread)
{
    return (nodes->first_node[thread->image->index] + thread->record.slot) % nodes->count;
}

static uint8_t node_of_cpu(const struct mw_nodes *nodes, const struct mw_host *host, int cpu)
{
    GArray *table = nodes->node_of_cpu[host->index];
    return cpu >= 0 && (guint)cpu < table->len ? g_array_index(table, uint8_t, cpu) : MW_NO_NODE;
}

static int by_thread(const void *a, const void *b)
{
    const struct mw_seat *x = a, *y = b;
    return (x->thread->index > y->thread->index) - (x->thread->index < y->thread->index);
}

/* A run that never left one CPU was confined from outside, which says nothing of the program. */
static bool is_confined(const struct mw_host *host)
{
    const struct mw_seat *pins = (const struct mw_seat *)host->pins->data;
    for (guint i = 1; i < host->pins->len; i++)
        if (pins[i].pinned_cpu != pins[0].pinned_cpu)
            return false;
    return !host->had_several_cpus;
}

/* A CPU takes the node of the first thread pinned to it, or the next one that has had fewer such CPUs. */
static void seat_pinned_cpus(struct mw_nodes *nodes, const struct mw_host *host)
{
    uint64_t taken = 0;
    g_array_sort(host->pins, by_thread);
    for (guint i = 0; i < host->pins->len; i++) {
        const struct mw_seat *pin = &g_array_index(host->pins, struct mw_seat, i);
        if (node_of_cpu(nodes, host, pin->pinned_cpu) != MW_NO_NODE)
            continue;
        if ((unsigned)__builtin_popcountll(taken) == nodes->count)
            taken = 0;
        unsigned node = node_of_slot(nodes, pin->thread);
        while (taken >> node & 1)
            node = (node + 1) % nodes->count;
        taken |= UINT64_C(1) << node;
        mw_topology_set_cpu(nodes->node_of_cpu[host->index], pin->pinned_cpu, node);
    }
}

static void seat_threads(struct mw_nodes *nodes, struct mw_trace *trace)
{
    for (guint i = 0; i < trace->hosts->len; i++) {
        const struct mw_host *host = trace->hosts->pdata[i];
        seat_processes(nodes, host);
        if (!is_confined(host))
            seat_pinned_cpus(nodes, host);
        else if (host->pins->len > 1)
            mw_trace_note(trace, MW_NOTE_INFO,
                          "the whole run was confined to one CPU; threads are placed as if it were not");
    }
}

static uint64_t flags_of_any(const struct mw_trace *trace)
{
    uint64_t flags = 0;
    for (guint i = 0; i < trace->images->len; i++)
        flags |= ((const struct mw_image *)trace->images->pdata[i])->record.flags;
    return flags;
}

static void explain_unknown(struct mw_trace *trace, uint64_t flags, bool could_measure)
{
    const char *why =
        "no page faults were recorded, so placement cannot be predicted; allow perf events with "
        "'sysctl kernel.perf_event_paranoid=2', or see 'memwatch doctor'";
    if (could_measure)
        why = "--nodes needs page faults, which were not recorded; leave it out for the measured placement";
    else if (trace->images->len && !((struct mw_image *)trace->images->pdata[0])->record.source)
        why = "neither accesses nor page faults are recorded without a source; see 'memwatch doctor'";
    else if (flags & MW_PROCESS_IMPORTED)
        why = "the imported file does not say where pages were; use 'memwatch record', or on several nodes "
              "'perf mem record --phys-data --sample-cpu' as root";
    mw_trace_note(trace, MW_NOTE_WARNING, "%s", why);
}

struct mw_nodes *mw_nodes_new(struct mw_trace *trace, unsigned wanted)
{
    struct mw_nodes *nodes = g_new0(struct mw_nodes, 1);
    nodes->hosts = trace->hosts->len;
    nodes->node_of_cpu = g_new(GArray *, nodes->hosts);
    for (unsigned i = 0; i < nodes->hosts; i++)
        nodes->node_of_cpu[i] = g_array_new(FALSE, FALSE, sizeof(uint8_t));
    nodes->first_node = g_new0(unsigned, trace->images->len);
    mw_topology_read(nodes, trace);

    uint64_t flags = flags_of_any(trace);
    bool can_measure = nodes->count > 1 && (flags & MW_PROCESS_PAGE_NODES);
    if (can_measure && !wanted)
        nodes->placement = MW_PLACEMENT_MEASURED;
    else if (flags & MW_PROCESS_TOUCHES)
        nodes->placement = MW_PLACEMENT_PREDICTED;
    else
        explain_unknown(trace, flags, can_measure);
    if (nodes->placement == MW_PLACEMENT_PREDICTED && (wanted || nodes->count < 2)) {
        make_virtual(nodes, wanted ? wanted : DEFAULT_VIRTUAL_NODES);
        seat_threads(nodes, trace);
    } else if (!nodes->count) {
        nodes->list[nodes->count++] = (struct mw_node){ .has_cpus = true, .has_memory = true };
    }
    return nodes;
}

void mw_nodes_free(struct mw_nodes *nodes)
{
    if (!nodes)
        return;
    for (unsigned i = 0; i < nodes->hosts; i++)
        g_array_unref(nodes->node_of_cpu[i]);
    g_free(nodes->node_of_cpu);
    g_free(nodes->first_node);
    g_free(nodes);
}

uint8_t mw_nodes_of_seat(const struct mw_nodes *nodes, const struct mw_seat *seat)
{
    uint8_t node =
        node_of_cpu(nodes, seat->thread->image->host, nodes->is_virtual ? seat->pinned_cpu : seat->cpu);
    if (node != MW_NO_NODE)
        return nodes->list[node].home;
    return nodes->is_virtual ? node_of_slot(nodes, seat->thread) : MW_NO_NODE;
}

uint8_t mw_nodes_of_id(const struct mw_nodes *nodes, uint64_t id)
{
    if (!nodes->is_virtual)
        return id < MW_NODE_IDS ? nodes->index_of_id[id] : MW_NO_NODE;
    return (id < MW_NODE_IDS && nodes->index_of_id[id] != MW_NO_NODE ? nodes->index_of_id[id] : id) %
           nodes->count;
}
