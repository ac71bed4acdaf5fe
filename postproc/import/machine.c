#include "import/machine.h"

#define NODE_FOLDER "/sys/devices/system/node/"
#define MAX_NODES (64 * MW_NODE_MASK_WORDS)
#define BUILD_ID_BYTES 20
#define MISC_BUILD_ID_SIZE (1u << 15)

struct node_blocks {
    uint64_t node;
    struct mw_cursor bitmap;
};

char *mw_build_id_hex(const void *id, size_t bytes)
{
    GString *hex = g_string_new(nullptr);
    for (size_t i = 0; i < bytes; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)id)[i]);
    return g_string_free(hex, FALSE);
}

static void read_build_ids(struct mw_machine *machine, struct mw_cursor section)
{
    while (section.left) {
        struct {
            struct perf_event_header header;
            int32_t pid;
            uint8_t id[BUILD_ID_BYTES], id_bytes, padding[3];
        } entry;
        mw_cursor_copy(&section, &entry, sizeof(entry));
        if (entry.header.size < sizeof(entry))
            return;
        size_t id_bytes = entry.header.misc & MISC_BUILD_ID_SIZE ? entry.id_bytes : BUILD_ID_BYTES;
        char *path = mw_cursor_text(mw_cursor_take(&section, entry.header.size - sizeof(entry)));
        g_hash_table_insert(machine->build_ids, path,
                            mw_build_id_hex(entry.id, MIN(id_bytes, BUILD_ID_BYTES)));
    }
}

static void add_to_list(GString *list, uint32_t node)
{
    g_string_append_printf(list, list->len ? ",%u" : "%u", node);
}

static void read_nodes(struct mw_machine *machine, struct mw_cursor section)
{
    g_autoptr(GString) online = g_string_new(nullptr);
    g_autoptr(GString) with_memory = g_string_new(nullptr);
    for (uint32_t count = mw_cursor_u32(&section); machine->nodes < MIN(count, MAX_NODES); machine->nodes++) {
        uint32_t node = mw_cursor_u32(&section);
        uint64_t total_kib = mw_cursor_u64(&section);
        mw_cursor_u64(&section); /* free memory */
        g_autofree char *cpus = mw_perf_file_string(&section);
        if (section.overrun)
            break;
        add_to_list(online, node);
        if (total_kib)
            add_to_list(with_memory, node);
        g_ptr_array_add(machine->facts, g_strdup_printf(NODE_FOLDER "node%u/cpulist\n%s\n", node, cpus));
    }
    if (!machine->nodes)
        return;
    g_ptr_array_add(machine->facts, g_strdup_printf(NODE_FOLDER "online\n%s\n", online->str));
    g_ptr_array_add(machine->facts, g_strdup_printf(NODE_FOLDER "has_memory\n%s\n", with_memory->str));
}

static void read_memory_blocks(struct mw_machine *machine, struct mw_cursor section)
{
    const uint64_t known_version = 1;
    if (mw_cursor_u64(&section) != known_version)
        return;
    machine->block_bytes = mw_cursor_u64(&section);
    for (uint64_t count = mw_cursor_u64(&section); machine->node_blocks->len < MIN(count, MAX_NODES);) {
        struct node_blocks blocks = { .node = mw_cursor_u64(&section) };
        mw_cursor_u64(&section); /* the number of bits, which the bitmap repeats */
        uint64_t bits = mw_cursor_u64(&section);
        blocks.bitmap = mw_cursor_take(&section, (bits + 63) / 64 * sizeof(uint64_t));
        if (section.overrun)
            return;
        g_array_append_val(machine->node_blocks, blocks);
    }
}

static char *read_string(const struct mw_perf_file *file, enum mw_perf_feature feature)
{
    struct mw_cursor section = file->features[feature];
    return mw_perf_file_string(&section);
}

struct mw_machine *mw_machine_read(const struct mw_perf_file *file)
{
    struct mw_machine *machine = g_new0(struct mw_machine, 1);
    g_autofree char *cpu = read_string(file, MW_FEATURE_CPU_ID);
    g_autofree char *host = read_string(file, MW_FEATURE_HOSTNAME);
    g_strcanon(host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    machine->hostname = g_strndup(g_ascii_isalnum(*host) ? host : "unknown", 64);
    machine->amd = g_str_has_prefix(cpu, "AuthenticAMD") || g_str_has_prefix(cpu, "HygonGenuine");
    machine->facts = g_ptr_array_new_with_free_func(g_free);
    machine->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    machine->node_blocks = g_array_new(FALSE, FALSE, sizeof(struct node_blocks));
    read_build_ids(machine, file->features[MW_FEATURE_BUILD_IDS]);
    read_nodes(machine, file->features[MW_FEATURE_NUMA_TOPOLOGY]);
    read_memory_blocks(machine, file->features[MW_FEATURE_MEMORY_TOPOLOGY]);
    return machine;
}

void mw_machine_free(struct mw_machine *machine)
{
    g_free(machine->hostname);
    g_ptr_array_unref(machine->facts);
    g_hash_table_unref(machine->build_ids);
    g_array_unref(machine->node_blocks);
    g_free(machine);
}

uint64_t mw_machine_node_plus_1(const struct mw_machine *machine, uint64_t physical_address)
{
    if (!physical_address || !machine->block_bytes) /* the kernel gives 0 where its look-up failed */
        return 0;
    uint64_t block = physical_address / machine->block_bytes, found = 0;
    for (unsigned i = 0; i < machine->node_blocks->len; i++) {
        const struct node_blocks *blocks = &g_array_index(machine->node_blocks, struct node_blocks, i);
        if (block / 8 >= blocks->bitmap.left || !(blocks->bitmap.at[block / 8] >> block % 8 & 1))
            continue;
        if (found)
            return 0;
        found = blocks->node + 1;
    }
    return found;
}
