#include "import/convert.h"

#include "cli/message.h"
#include "import/replay.h"
#include "trace/writer.h"

#include <errno.h>

#define PAGE_BYTES 4096 /* perf does not record it; nothing but placement by first touch depends on it */

struct converter {
    const struct mw_perf_file *file;
    const struct mw_machine *machine;
    const struct mw_replay *replay;
    const char *host_dir;
    uint64_t unix_time_ns;
    /* Of the image being written: */
    const struct mw_replay_image *image;
    bool is_first;
    uint64_t key, thread_file_bytes;
    struct mw_writer *process;
    GHashTable *site_ids; /* region -> id */
};

static uint64_t site_of(struct converter *c, const struct mw_region *region)
{
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(c->site_ids, region));
    if (id || !region)
        return id;
    id = g_hash_table_size(c->site_ids) + 1;
    g_hash_table_insert(c->site_ids, (void *)region, GSIZE_TO_POINTER(id));
    struct mw_site_record site = { id, region->kind, region->flags, region->time_ns, 0, { 0 } };
    struct mw_site_total_record total = { id, 1, region->bytes };
    MW_WRITE(c->process, MW_RECORD_SITE, &site, region->text);
    MW_WRITE(c->process, MW_RECORD_SITE_TOTAL, &total, nullptr);
    return id;
}

static struct mw_sample_record convert_sample(struct converter *c, const struct mw_replay_sample *sample)
{
    struct mw_perf_entry entry;
    mw_perf_file_read(c->file, sample->position, &entry);
    return (struct mw_sample_record){
        .time_ns = entry.sample.time,
        .ip = entry.sample.ip,
        .address = entry.sample.address,
        .offset = sample->offset,
        .site = site_of(c, sample->region),
        .flags = mw_perf_access_flags(&entry.sample, entry.header.misc),
        .block_bytes = sample->region ? sample->region->bytes : 0,
        .cpu = entry.sample.cpu,
        .node_plus_1 = mw_replay_node_plus_1(c->machine, &entry),
        .latency = entry.sample.weight,
        .data_src = entry.sample.data_src,
        .event = entry.event->index,
    };
}

/* perf counts losses by CPU, so the first thread takes them all. */
static void write_losses(const struct converter *c, struct mw_writer *writer, uint64_t time_ns)
{
    for (int kind = 0; kind < MW_LOSS_KINDS; kind++) {
        struct mw_loss_record loss = { time_ns, kind, c->replay->losses[kind] };
        if (loss.count)
            MW_WRITE(writer, MW_RECORD_LOSS, &loss, nullptr);
    }
}

static int write_thread(struct converter *c, const struct mw_replay_thread *thread, int serial)
{
    struct mw_writer *writer;
    int err = mw_writer_open(c->host_dir, c->image->pid, c->key, serial, &writer);
    if (err)
        return err;
    struct mw_thread_record start = {
        c->image->start_ns, serial, serial, thread->tid, 0, MW_THREAD_NO_TOUCHES
    };
    struct mw_thread_end_record end = {};
    MW_WRITE(writer, MW_RECORD_THREAD, &start, nullptr);
    for (unsigned i = 0; i < thread->samples->len; i++) {
        struct mw_sample_record sample =
            convert_sample(c, &g_array_index(thread->samples, struct mw_replay_sample, i));
        MW_WRITE(writer, MW_RECORD_SAMPLE, &sample, nullptr);
        end.time_ns = sample.time_ns;
    }
    if (c->is_first && serial == 0)
        write_losses(c, writer, end.time_ns);
    MW_WRITE(writer, MW_RECORD_THREAD_END, &end, thread->name);
    return mw_writer_close(writer, &c->thread_file_bytes);
}

static void write_note(const struct converter *c, enum mw_note_level level, const char *text)
{
    struct mw_note_record note = { c->image->start_ns, level };
    MW_WRITE(c->process, MW_RECORD_NOTE, &note, text);
}

static void write_machine(const struct converter *c)
{
    struct mw_fact_record fact = { c->image->start_ns };
    for (unsigned i = 0; i < c->machine->facts->len; i++)
        MW_WRITE(c->process, MW_RECORD_FACT, &fact, c->machine->facts->pdata[i]);
    write_note(c, MW_NOTE_INFO,
               "imported from perf, which sees mappings but no allocations; 'memwatch record' names each "
               "allocation site");
    if (c->replay->cut)
        write_note(c, MW_NOTE_INCOMPLETE, "the perf.data file is cut short or damaged; its end is missing");
}

static void write_events(const struct converter *c)
{
    for (unsigned i = 0; i < c->file->events->len; i++) {
        const struct mw_perf_event *event = c->file->events->pdata[i];
        /* perf's IBS counts cycles, so its period does not scale samples to accesses. */
        struct mw_event_record record = {
            i, event->attr.freq || c->machine->amd ? 0 : event->attr.sample_period,
            event->attr.precise_ip && event->attr.config1 <= UINT16_MAX ? event->attr.config1 : 0
        };
        if (event->attr.sample_type & PERF_SAMPLE_ADDR && event->attr.type != PERF_TYPE_SOFTWARE)
            MW_WRITE(c->process, MW_RECORD_EVENT, &record, event->name);
    }
}

static void write_modules(const struct converter *c)
{
    const GPtrArray *modules = mw_space_modules(c->image->space);
    for (unsigned i = 0; i < modules->len; i++) {
        const struct mw_space_module *module = modules->pdata[i];
        struct mw_unload_record unload = { module->unloaded_ns, module->record.start };
        MW_WRITE(c->process, MW_RECORD_MODULE, &module->record, mw_layout_text(module->layout));
        if (module->unloaded_ns)
            MW_WRITE(c->process, MW_RECORD_UNLOAD, &unload, nullptr);
    }
}

static void write_process(const struct converter *c)
{
    const struct mw_replay_image *first = c->replay->images->pdata[0];
    struct mw_process_record process = {
        .key = c->key,
        .pid = c->image->pid,
        .parent_pid = c->image->parent_pid,
        .time_ns = c->image->start_ns,
        .unix_time_ns = c->unix_time_ns + (c->image->start_ns - first->start_ns),
        .source = c->machine->amd ? MW_SOURCE_IBS : MW_SOURCE_PEBS,
        .flags = MW_PROCESS_IMPORTED | (c->replay->placed ? MW_PROCESS_PAGE_NODES : 0),
        .page_bytes = PAGE_BYTES,
    };
    MW_WRITE(c->process, MW_RECORD_PROCESS, &process, c->image->executable);
    if (c->is_first)
        write_machine(c);
    write_events(c);
    write_modules(c);
}

static int write_image(struct converter *c)
{
    int err = mw_writer_open(c->host_dir, c->image->pid, c->key, -1, &c->process);
    if (err)
        return err;
    g_autoptr(GHashTable) site_ids = g_hash_table_new(nullptr, nullptr);
    c->site_ids = site_ids;
    c->thread_file_bytes = 0;
    write_process(c);
    for (unsigned i = 0, serial = 0; i < c->image->threads->len && !err; i++) {
        const struct mw_replay_thread *thread = c->image->threads->pdata[i];
        if (thread->samples->len)
            err = write_thread(c, thread, serial++);
    }
    struct mw_end_record end = { c->image->end_ns, MW_END_EXIT, 0, c->thread_file_bytes };
    if (!err)
        MW_WRITE(c->process, MW_RECORD_END, &end, nullptr);
    int close_err = mw_writer_close(c->process, nullptr);
    return err ? err : close_err;
}

static int write_run(struct converter *c, const char *dir)
{
    g_autofree char *run_dir = g_build_filename(dir, "import-XXXXXX", nullptr);
    if (g_mkdir_with_parents(dir, 0700) || !g_mkdtemp(run_dir))
        return -errno;
    g_autofree char *host_dir = g_build_filename(run_dir, c->machine->hostname, nullptr);
    uint64_t first_key = (uint64_t)g_random_int() << 32 | 1;
    int err = 0;
    c->host_dir = host_dir;
    c->unix_time_ns = g_get_real_time() * 1000;
    for (unsigned i = 0; i < c->replay->images->len && !err; i++) {
        c->image = c->replay->images->pdata[i];
        c->is_first = i == 0;
        c->key = first_key + i;
        err = write_image(c);
    }
    return err;
}

static bool convert(struct converter *c, const char *dir, GError **error)
{
    const struct mw_perf_event *event = c->file->events->pdata[0];
    if (!c->replay->addressed && c->replay->cut)
        return mw_fail(error, "it ends before its first memory sample; copy or record it again");
    if (!c->replay->addressed && !c->replay->samples && !c->replay->unusable)
        return mw_fail(error, "it has no samples; record a longer run with '" MW_PERF_RECORD_COMMAND "'");
    if (!c->replay->addressed)
        return mw_fail(
            error,
            "it has no memory samples (its first event is %s); record with '" MW_PERF_RECORD_COMMAND
            "', or without memory-sampling hardware with 'memwatch record -- PROGRAM'",
            event->name);
    int err = write_run(c, dir);
    return !err ||
           mw_fail(error, "cannot write to %s: %s; choose another folder with -o", dir, g_strerror(-err));
}

bool mw_convert_perf_data(GBytes *contents, uint64_t recorded_unix_ns, const char *dir,
                          struct mw_conversion *out, GError **error)
{
    struct mw_perf_file *file =
        mw_perf_file_open(g_bytes_get_data(contents, nullptr), g_bytes_get_size(contents), error);
    if (!file)
        return false;
    struct mw_machine *machine = mw_machine_read(file);
    struct mw_replay *replay = mw_replay_run(file, machine, recorded_unix_ns);
    *out = (struct mw_conversion){ replay->samples, replay->images->len, replay->cut };
    bool done =
        convert(&(struct converter){ .file = file, .machine = machine, .replay = replay }, dir, error);
    mw_replay_free(replay);
    mw_machine_free(machine);
    mw_perf_file_close(file);
    return done;
}
