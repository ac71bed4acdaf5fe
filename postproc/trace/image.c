#include "trace/image.h"

#include "cli/message.h"

#define MAX_GAP_BYTES (UINT64_C(4) << 30)
#define MAX_PAGE_BYTES (1u << 30)
#define SMALL_PAGE_BYTES 4096

struct loader {
    struct mw_trace *trace;
    struct mw_host *host;
    struct mw_image *image;
    GHashTable *loaded; /* modules by start address */
    struct mw_seat seat;
    struct mw_touch last_fault; /* of the current thread; bytes 0 if none */
    bool after_gap;
};

static const char *text_of(const struct loader *loader, const struct mw_decoded *record)
{
    if (!record->text_bytes)
        return nullptr;
    g_autofree char *text = mw_printable(record->text, (gssize)record->text_bytes);
    return g_string_chunk_insert_const(loader->trace->texts, text);
}

static uint32_t page_size(uint64_t stated, uint32_t fallback)
{
    return stated >= SMALL_PAGE_BYTES && stated <= MAX_PAGE_BYTES && !(stated & (stated - 1)) ? stated
                                                                                              : fallback;
}

static void take_process(struct loader *loader, const struct mw_decoded *record)
{
    struct mw_image *image = loader->image = g_new0(struct mw_image, 1);
    image->record = *(const struct mw_process_record *)record->fields;
    if (image->record.source >= MW_SOURCE_IDS)
        image->record.source = MW_SOURCE_NONE;
    image->record.page_bytes = page_size(image->record.page_bytes, SMALL_PAGE_BYTES);
    image->host = loader->host;
    image->program = record->text_bytes ? text_of(loader, record) : "unknown";
    image->end_ns = image->record.time_ns;
    image->modules = g_ptr_array_new_with_free_func(g_free);
    image->sites = g_hash_table_new(nullptr, nullptr);
    image->threads = g_hash_table_new(nullptr, nullptr);
    image->mappings = g_array_new(FALSE, FALSE, sizeof(struct mw_mapping_record));
    image->policies = g_array_new(FALSE, FALSE, sizeof(struct mw_policy_record));
    image->touches = g_array_new(FALSE, FALSE, sizeof(struct mw_touch));
    image->touch_losses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    image->phases = g_array_new(FALSE, FALSE, sizeof(struct mw_mark));
    image->files = g_array_new(FALSE, FALSE, sizeof(struct mw_thread_file));
    loader->host->had_several_cpus |= image->record.cpus_allowed != 1;
    g_ptr_array_add(loader->host->images, image);
}

void mw_image_free(void *data)
{
    struct mw_image *image = data;
    g_ptr_array_unref(image->modules);
    mw_spans_free(image->module_spans);
    g_hash_table_unref(image->sites);
    g_hash_table_unref(image->threads);
    g_array_unref(image->mappings);
    g_array_unref(image->policies);
    g_array_unref(image->touches);
    g_array_unref(image->touch_losses);
    g_array_unref(image->phases);
    g_array_unref(image->files);
    g_free(image);
}

/* Splits the text at the first separator. The second part is empty if there is none. */
static const char *split_text(struct loader *loader, const struct mw_decoded *record, char separator,
                              const char **second)
{
    g_autofree char *text = g_strndup(record->text, record->text_bytes);
    char *rest = strchrnul(text, separator);
    *second = g_string_chunk_insert_const(loader->trace->texts, *rest ? rest + 1 : rest);
    *rest = '\0';
    return g_string_chunk_insert_const(loader->trace->texts, text);
}

static void take_fact(struct loader *loader, const struct mw_decoded *record)
{
    const char *content, *path = split_text(loader, record, '\n', &content);
    g_hash_table_insert(loader->host->facts, (char *)path, (char *)content);
}

static void take_event(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_event_record *event = record->fields;
    if (event->index < MW_MAX_EVENTS)
        loader->image->events[event->index] =
            (struct mw_event){ text_of(loader, record), event->period, event->latency_threshold };
}

static void take_module(struct loader *loader, const struct mw_decoded *record)
{
    struct mw_module *module = g_new0(struct mw_module, 1);
    module->record = *(const struct mw_module_record *)record->fields;
    module->build_id = split_text(loader, record, ' ', &module->path);
    module->unloaded_ns = UINT64_MAX;
    module->index = loader->trace->module_count++;
    g_ptr_array_add(loader->image->modules, module);
    g_hash_table_insert(loader->loaded, GSIZE_TO_POINTER(module->record.start), module);
}

static void take_unload(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_unload_record *unload = record->fields;
    struct mw_module *module = g_hash_table_lookup(loader->loaded, GSIZE_TO_POINTER(unload->start));
    loader->trace->has_unloads = true;
    if (module)
        module->unloaded_ns = MIN(module->unloaded_ns, unload->time_ns);
}

static void take_site(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_site_record *fields = record->fields;
    if (!fields->id || fields->kind >= MW_SITE_KINDS)
        return;
    unsigned depth = MIN(fields->depth, MW_MAX_DEPTH);
    struct mw_site *site = g_malloc(sizeof(*site) + depth * sizeof(uint64_t));
    *site = (struct mw_site){ .image = loader->image,
                              .index = loader->trace->sites->len,
                              .kind = fields->kind,
                              .flags = fields->flags,
                              .time_ns = fields->time_ns,
                              .text = text_of(loader, record),
                              .depth = depth };
    memcpy(site->frames, fields->frames, depth * sizeof(uint64_t));
    g_ptr_array_add(loader->trace->sites, site);
    g_array_set_size(loader->trace->site_samples, site->index + 1);
    g_hash_table_insert(loader->image->sites, GSIZE_TO_POINTER(fields->id), GINT_TO_POINTER(site->index + 1));
}

static void take_site_total(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_site_total_record *total = record->fields;
    int index = mw_image_site(loader->image, total->id);
    if (index >= 0) {
        struct mw_site *site = loader->trace->sites->pdata[index];
        site->allocations = total->allocations;
        site->bytes = total->bytes;
    }
}

static void take_mapping(struct loader *loader, const struct mw_decoded *record)
{
    g_array_append_vals(loader->image->mappings, record->fields, 1);
}

static void take_note(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_note_record *note = record->fields;
    if (record->text_bytes)
        mw_trace_note(loader->trace, MIN(note->level, MW_NOTE_INCOMPLETE), "%s", text_of(loader, record));
}

static void take_mark(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_mark_record *fields = record->fields;
    struct mw_mark mark = { fields->time_ns, text_of(loader, record) };
    if (fields->kind == MW_MARK_PHASE)
        g_array_append_val(loader->image->phases, mark);
    else if (fields->kind == MW_MARK_PAUSE)
        mw_trace_note(loader->trace, MW_NOTE_INFO, "the program paused sampling for part of the run");
}

static void take_end(struct loader *loader, const struct mw_decoded *record)
{
    struct mw_image *image = loader->image;
    image->end = *(const struct mw_end_record *)record->fields;
    image->ended = image->end.kind == MW_END_EXIT || image->end.kind == MW_END_EXEC;
    image->end_ns = MAX(image->end_ns, image->end.time_ns);
}

static void take_thread(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_thread_record *fields = record->fields;
    struct mw_image *image = loader->image;
    loader->last_fault.bytes = 0;
    if (g_hash_table_contains(image->threads, GSIZE_TO_POINTER(fields->serial)))
        return;
    struct mw_thread *thread = g_new0(struct mw_thread, 1);
    thread->record = *fields;
    thread->image = image;
    g_ptr_array_add(loader->trace->threads, thread);
    g_hash_table_insert(image->threads, GSIZE_TO_POINTER(fields->serial), thread);
    if (!image->first_thread || fields->serial < image->first_thread->record.serial)
        image->first_thread = thread;
}

void mw_thread_free(void *data)
{
    struct mw_thread *thread = data;
    if (thread->policies)
        g_array_unref(thread->policies);
    g_free(thread);
}

void mw_seat_follow(struct mw_seat *seat, const struct mw_image *image, const struct mw_decoded *record)
{
    if (record->kind == MW_RECORD_THREAD) {
        const struct mw_thread_record *fields = record->fields;
        const struct mw_thread *thread =
            g_hash_table_lookup(image->threads, GSIZE_TO_POINTER(fields->serial));
        if (thread != seat->thread)
            *seat = (struct mw_seat){ thread, 0, MW_UNPINNED };
    } else if (record->kind == MW_RECORD_AFFINITY) {
        const struct mw_affinity_record *affinity = record->fields;
        bool pinned = affinity->cpus == 1 && affinity->first_cpu < MW_MAX_CPUS;
        seat->pinned_cpu = pinned ? (int)affinity->first_cpu : MW_UNPINNED;
    }
}

static struct mw_thread *current_thread(const struct loader *loader)
{
    return (struct mw_thread *)loader->seat.thread;
}

static void take_thread_end(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_thread_end_record *end = record->fields;
    current_thread(loader)->name = text_of(loader, record);
    current_thread(loader)->cpu_time_ns = end->cpu_time_ns;
    current_thread(loader)->end_ns = end->time_ns;
}

static void take_affinity(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_affinity_record *affinity = record->fields;
    struct mw_affinity_record *first = &loader->image->first_affinity;
    if (!first->cpus)
        *first = *affinity;
    loader->image->sets_affinity |= affinity->cpus != first->cpus || affinity->first_cpu != first->first_cpu;
    if (loader->seat.pinned_cpu == MW_UNPINNED)
        loader->host->had_several_cpus = true;
    else
        g_array_append_val(loader->host->pins, loader->seat);
}

static void take_policy(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_policy_record *policy = record->fields;
    struct mw_thread *thread = current_thread(loader);
    if (!policy->bytes && !thread->policies)
        thread->policies = g_array_new(FALSE, FALSE, sizeof(*policy));
    g_array_append_vals(policy->bytes ? loader->image->policies : thread->policies, policy, 1);
}

static void take_sample(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_sample_record *sample = record->fields;
    int site = mw_image_site(loader->image, sample->site);
    if (site >= 0)
        g_array_index(loader->trace->site_samples, uint64_t, site)++;
    loader->trace->samples++;
    loader->image->end_ns = MAX(loader->image->end_ns, sample->time_ns);
}

/* A thread that was sweeping memory before and after it lost faults most likely swept what lies between. */
static void bridge_gap(struct loader *loader, const struct mw_touch *next)
{
    struct mw_touch gap = loader->last_fault;
    const struct mw_touch *lower = gap.start < next->start ? &loader->last_fault : next;
    gap.start = lower->start + lower->bytes;
    gap.bytes = MAX(loader->last_fault.start, next->start) - gap.start;
    gap.time_ns = gap.end_ns;
    gap.end_ns = next->time_ns;
    gap.kind = MW_TOUCH_GAP;
    if (loader->last_fault.bytes && gap.ip == next->ip && gap.bytes <= MAX_GAP_BYTES)
        g_array_append_val(loader->image->touches, gap);
}

static void take_touch(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_touch_record *fields = record->fields;
    uint32_t page_bytes = page_size(fields->page_bytes, loader->image->record.page_bytes);
    uint64_t mask = fields->kind == MW_TOUCH_MOVED ? 0 : page_bytes - 1;
    struct mw_touch touch = { .time_ns = fields->time_ns,
                              .end_ns = fields->time_ns + fields->duration_ns,
                              .start = fields->start & ~mask,
                              .bytes = ((fields->start & mask) + fields->bytes + mask) & ~mask,
                              .ip = fields->ip,
                              .caller = fields->caller,
                              .seat = loader->seat,
                              .kind = fields->kind,
                              .page_bytes = page_bytes };
    if (fields->kind > MW_TOUCH_MOVED)
        return;
    touch.seat.cpu = (int)MIN(fields->cpu, MW_MAX_CPUS);
    g_array_append_val(loader->image->touches, touch);
    loader->image->end_ns = MAX(loader->image->end_ns, touch.end_ns);
    if (touch.kind > MW_TOUCH_FAULT_DOWN)
        return;
    if (loader->after_gap)
        bridge_gap(loader, &touch);
    loader->after_gap = false;
    loader->last_fault = touch;
}

static void take_loss(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_loss_record *loss = record->fields;
    if (loss->kind >= MW_LOSS_KINDS)
        return;
    loader->trace->losses[loss->kind] += MAX(loss->count, 1);
    loader->trace->uncounted_losses |= !loss->count && loss->kind == MW_LOSS_SAMPLES;
    loader->after_gap |= loss->kind == MW_LOSS_TOUCHES;
    if (loss->kind == MW_LOSS_TOUCHES && loader->last_fault.bytes)
        g_array_append_val(loader->image->touch_losses, loader->last_fault.end_ns);
}

static void take_counter(struct loader *loader, const struct mw_decoded *record)
{
    const struct mw_counter_record *counter = record->fields;
    if (counter->kind > MW_COUNTER_REMOTE_DRAM || !counter->running_ns)
        return;
    current_thread(loader)->counters[counter->kind] = (struct mw_counter){
        record->text_bytes ? text_of(loader, record) : "a hardware counter",
        (double)counter->value * (double)counter->enabled_ns / (double)counter->running_ns,
    };
}

static void (*const takers[MW_RECORD_KINDS])(struct loader *, const struct mw_decoded *) = {
    [MW_RECORD_FACT] = take_fact,
    [MW_RECORD_EVENT] = take_event,
    [MW_RECORD_MODULE] = take_module,
    [MW_RECORD_UNLOAD] = take_unload,
    [MW_RECORD_SITE] = take_site,
    [MW_RECORD_SITE_TOTAL] = take_site_total,
    [MW_RECORD_MAPPING] = take_mapping,
    [MW_RECORD_NOTE] = take_note,
    [MW_RECORD_MARK] = take_mark,
    [MW_RECORD_END] = take_end,
    [MW_RECORD_THREAD_END] = take_thread_end,
    [MW_RECORD_AFFINITY] = take_affinity,
    [MW_RECORD_POLICY] = take_policy,
    [MW_RECORD_SAMPLE] = take_sample,
    [MW_RECORD_TOUCH] = take_touch,
    [MW_RECORD_LOSS] = take_loss,
    [MW_RECORD_COUNTER] = take_counter,
};

static bool visit_process_file(const struct mw_decoded *record, void *context)
{
    struct loader *loader = context;
    if (!loader->image && record->kind == MW_RECORD_PROCESS)
        take_process(loader, record);
    else if (loader->image && record->kind < MW_RECORD_THREAD && takers[record->kind])
        takers[record->kind](loader, record);
    return loader->image;
}

static bool visit_thread_file(const struct mw_decoded *record, void *context)
{
    struct loader *loader = context;
    if (record->kind == MW_RECORD_THREAD)
        take_thread(loader, record);
    mw_seat_follow(&loader->seat, loader->image, record);
    if (loader->seat.thread && record->kind > MW_RECORD_THREAD && record->kind < MW_RECORD_KINDS)
        takers[record->kind](loader, record);
    return true;
}

static bool load_threads(struct loader *loader, GPtrArray *paths, const char **culprit)
{
    bool whole = true;
    uint64_t total = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct mw_thread_file file = { g_string_chunk_insert(loader->trace->texts, paths->pdata[i]),
                                       UINT64_MAX };
        loader->seat.thread = nullptr;
        if (mw_read_file(file.path, &file.bytes, visit_thread_file, loader) != MW_READ_WHOLE) {
            whole = false;
            *culprit = file.path;
        }
        total += file.bytes;
        g_array_append_val(loader->image->files, file);
        mw_progress("reading", (double)i / paths->len);
    }
    return whole && (!loader->image->ended || total >= loader->image->end.thread_file_bytes);
}

enum mw_read_result mw_image_load(struct mw_trace *trace, struct mw_host *host,
                                  const struct mw_image_files *files, const char **culprit)
{
    *culprit = files->process ? files->process : files->threads->pdata[0];
    if (!files->process)
        return MW_READ_DAMAGED;
    g_autoptr(GHashTable) loaded = g_hash_table_new(nullptr, nullptr);
    struct loader loader = { .trace = trace, .host = host, .loaded = loaded };
    enum mw_read_result result =
        mw_read_file(files->process, &(uint64_t){ UINT64_MAX }, visit_process_file, &loader);
    struct mw_image *image = loader.image;
    if (!image)
        return result == MW_READ_WHOLE ? MW_READ_DAMAGED : result;
    for (guint i = 0; i < image->modules->len; i++) {
        const struct mw_module *module = image->modules->pdata[i];
        mw_spans_add(&image->module_spans, module->record.start, module->record.end - module->record.start,
                     module->unloaded_ns, module);
    }
    g_array_sort(image->phases, mw_by_first_number);
    bool is_whole = load_threads(&loader, files->threads, culprit);
    g_array_sort(image->touch_losses, mw_by_first_number);
    return is_whole ? result : MW_READ_DAMAGED;
}
