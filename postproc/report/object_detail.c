/* What only the top objects carry: who uses which part of them, when, and where their pages are. */
#include "report/emitter.h"

#define MAX_THREADS 64
#define MAX_PROCESSES 64
#define MAP_COLUMNS 32
#define TIMELINE_BINS 40
/* Enough to tell how pages are spread. */
#define MAX_SAMPLES_FOR_PAGES 100000
#define PAGE_SHIFT 12

static const struct mw_thread *thread_of(const struct mw_emitter *emitter, uint32_t index)
{
    return emitter->profile->trace->threads->pdata[index];
}

static json_t *matrix(struct mw_emitter *emitter, const struct mw_object *object)
{
    size_t nodes = emitter->profile->nodes->count;
    uint64_t *cells = g_new0(uint64_t, nodes *nodes);
    for (size_t i = 0; i < object->count; i++)
        if (object->accesses[i].locality != MW_UNPLACED)
            cells[object->accesses[i].cpu_node * nodes + object->accesses[i].page_node]++;
    json_t *json = mw_emit_matrix(emitter, cells);
    g_free(cells);
    return json;
}

static json_t *sampled_pages(struct mw_emitter *emitter, const struct mw_object *object)
{
    if (emitter->profile->nodes->placement == MW_PLACEMENT_UNKNOWN)
        return json_null();
    uint64_t pages[MW_MAX_NODES] = {};
    bool is_shared = g_str_equal(object->kind, "shared");
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < object->count; i += object->count / MAX_SAMPLES_FOR_PAGES + 1) {
        const struct mw_access *access = &object->accesses[i];
        const struct mw_image *image = thread_of(emitter, access->thread)->image;
        uint64_t space = is_shared ? image->host->index : image->index;
        uint64_t page =
            ((is_shared ? access->offset : access->address) >> PAGE_SHIFT) + space * 0x9e3779b97f4a7c15u;
        if (access->page_node != MW_NO_NODE && g_hash_table_add(seen, GSIZE_TO_POINTER(page)))
            pages[access->page_node]++;
    }
    return mw_emit_counts(emitter, pages, emitter->profile->nodes->count);
}

static int by_key(const void *a, const void *b)
{
    const struct mw_tally_row *x = a, *y = b;
    return (x->key > y->key) - (x->key < y->key);
}

/* The costliest threads, in order of creation. */
static GArray *top_threads(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    for (size_t i = 0; i < object->count; i++)
        mw_tally_add(&emitter->tally, object->accesses[i].thread, &object->accesses[i]);
    mw_put_count(emitter, json, "thread_count", emitter->tally.rows->len);
    GArray *rows = mw_tally_finish(&emitter->tally, MAX_THREADS);
    g_array_sort(rows, by_key);
    return rows;
}

static json_t *thread_list(struct mw_emitter *emitter, GArray *rows)
{
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct mw_tally_row *row = &g_array_index(rows, struct mw_tally_row, i);
        json_t *entry = json_object();
        mw_put_thread(emitter, entry, thread_of(emitter, row->key));
        mw_put(entry, "node", mw_emit_node(emitter, row->example->cpu_node));
        mw_put_count(emitter, entry, "samples", row->samples);
        mw_put_count(emitter, entry, "stores", row->stores);
        mw_put_localities(emitter, entry, row->counts);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *process_list(struct mw_emitter *emitter, const struct mw_object *object)
{
    for (size_t i = 0; i < object->count; i++) {
        const struct mw_image *image = thread_of(emitter, object->accesses[i].thread)->image;
        mw_tally_add(&emitter->tally, image->first_thread->index, &object->accesses[i]);
    }
    g_autoptr(GArray) rows = mw_tally_finish(&emitter->tally, MAX_PROCESSES);
    g_array_sort(rows, by_key);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct mw_tally_row *row = &g_array_index(rows, struct mw_tally_row, i);
        json_t *entry = json_object();
        mw_put_process(emitter, entry, thread_of(emitter, row->key)->image);
        mw_put_count(emitter, entry, "samples", row->samples);
        mw_put_localities(emitter, entry, row->counts);
        json_array_append_new(list, entry);
    }
    return list;
}

static unsigned bin_of(uint64_t value, uint64_t limit, unsigned bins)
{
    return value < limit ? MIN((unsigned)((double)value / (double)limit * bins), bins - 1) : bins - 1;
}

/* For each column, the node that holds most of it and that node's share. */
static void put_column_nodes(struct mw_emitter *emitter, json_t *map, const uint64_t *cells)
{
    json_t *nodes = json_array(), *shares = json_array();
    for (unsigned column = 0; column < MAP_COLUMNS; column++, cells += MW_MAX_NODES) {
        uint64_t total = 0;
        uint8_t best = 0;
        for (unsigned node = 0; node < MW_MAX_NODES; node++) {
            total += cells[node];
            best = cells[node] > cells[best] ? node : best;
        }
        json_array_append_new(nodes, mw_emit_node(emitter, total ? best : MW_NO_NODE));
        json_array_append_new(shares,
                              total ? mw_emit_count(emitter, 100 * cells[best] / total) : json_null());
    }
    mw_put(map, "page_nodes", nodes);
    mw_put(map, "page_node_percent", shares);
}

static json_t *offset_map(struct mw_emitter *emitter, const struct mw_object *object, GArray *threads)
{
    uint64_t cells[MAX_THREADS * MAP_COLUMNS] = { 0 }, node_cells[MAP_COLUMNS * MW_MAX_NODES] = {};
    const struct mw_tally_row *first = (const struct mw_tally_row *)threads->data, *row = nullptr;
    for (size_t i = 0; i < object->count; i++) {
        const struct mw_access *access = &object->accesses[i];
        unsigned column = bin_of(access->offset, access->block_bytes, MAP_COLUMNS);
        if (!i || access->thread != access[-1].thread)
            row = bsearch(&(struct mw_tally_row){ .key = access->thread }, first, threads->len, sizeof(*row),
                          by_key);
        if (row)
            cells[(row - first) * MAP_COLUMNS + column]++;
        if (access->page_node != MW_NO_NODE)
            node_cells[column * MW_MAX_NODES + access->page_node]++;
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < threads->len; i++)
        json_array_append_new(rows, mw_emit_counts(emitter, cells + i * MAP_COLUMNS, MAP_COLUMNS));
    json_t *map = json_pack("{si so}", "columns", MAP_COLUMNS, "rows", rows);
    put_column_nodes(emitter, map, node_cells);
    return map;
}

static json_t *timeline(struct mw_emitter *emitter, const struct mw_object *object)
{
    const struct mw_profile *profile = emitter->profile;
    uint64_t from_ns = profile->options.from_ns;
    uint64_t to_ns =
        profile->options.to_ns ? MIN(profile->options.to_ns, profile->duration_ns) : profile->duration_ns;
    uint64_t samples[TIMELINE_BINS] = { 0 }, remote[TIMELINE_BINS] = {};
    for (size_t i = 0; i < object->count; i++) {
        unsigned bin = bin_of(object->accesses[i].time_ns - from_ns, to_ns - from_ns, TIMELINE_BINS);
        samples[bin]++;
        remote[bin] += object->accesses[i].locality == MW_REMOTE;
    }
    bool known = profile->nodes->placement != MW_PLACEMENT_UNKNOWN;
    return json_pack("{sf sf so so?}", "from_s", (double)from_ns / 1e9, "to_s", (double)to_ns / 1e9,
                     "samples", mw_emit_counts(emitter, samples, TIMELINE_BINS), "remote",
                     known ? mw_emit_counts(emitter, remote, TIMELINE_BINS) : nullptr);
}

void mw_put_detail(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    mw_put(json, "matrix", matrix(emitter, object));
    mw_put(json, "pages", sampled_pages(emitter, object));
    g_autoptr(GArray) threads = top_threads(emitter, json, object);
    mw_put(json, "threads", thread_list(emitter, threads));
    mw_put(json, "processes", process_list(emitter, object));
    mw_put(json, "map", offset_map(emitter, object, threads));
    mw_put(json, "timeline", timeline(emitter, object));
}
