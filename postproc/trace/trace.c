#include "trace/trace.h"

#include "cli/message.h"
#include "trace/image.h"

#define MAX_NOTES 100

/* The first file that could not be read in full, and how many images had one. */
struct damage {
    enum mw_read_result result;
    char *path;
    unsigned images;
};

void mw_trace_note(struct mw_trace *trace, enum mw_note_level level, const char *format, ...)
{
    trace->complete &= level != MW_NOTE_INCOMPLETE;
    if (trace->notes->len >= (level == MW_NOTE_INCOMPLETE ? 2 * MAX_NOTES : MAX_NOTES))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = mw_printable(text, -1);
    struct mw_note note = { level, g_string_chunk_insert_const(trace->texts, printable) };
    for (guint i = 0; i < trace->notes->len; i++)
        if (g_array_index(trace->notes, struct mw_note, i).text == note.text)
            return;
    g_array_append_val(trace->notes, note);
}

static void free_host(void *data)
{
    struct mw_host *host = data;
    g_hash_table_unref(host->facts);
    g_ptr_array_unref(host->images);
    g_array_unref(host->pins);
    g_free(host);
}

static struct mw_host *host_named(struct mw_trace *trace, const char *raw_name)
{
    g_autofree char *name = mw_printable(raw_name, -1);
    unsigned run = trace->run_names->len - 1;
    struct mw_host *host = trace->hosts->len ? trace->hosts->pdata[trace->hosts->len - 1] : nullptr;
    if (host && host->run == run && g_str_equal(host->name, name))
        return host;
    host = g_new0(struct mw_host, 1);
    host->name = g_string_chunk_insert_const(trace->texts, name);
    host->index = trace->hosts->len;
    host->run = run;
    host->pins = g_array_new(FALSE, FALSE, sizeof(struct mw_seat));
    host->facts = g_hash_table_new(g_str_hash, g_str_equal);
    host->images = g_ptr_array_new_with_free_func(mw_image_free);
    g_ptr_array_add(trace->hosts, host);
    return host;
}

static int by_start(const void *a, const void *b)
{
    const struct mw_image *x = *(void *const *)a, *y = *(void *const *)b;
    return (x->record.time_ns > y->record.time_ns) - (x->record.time_ns < y->record.time_ns);
}

/* A parent is looked for only among earlier images, so the links cannot form a loop. */
static void link_images(struct mw_trace *trace, struct mw_host *host)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_ptr_array_sort(host->images, by_start);
    for (guint i = 0; i < host->images->len; i++) {
        struct mw_image *image = host->images->pdata[i];
        if (image->record.parent_key)
            image->parent = g_hash_table_lookup(by_key, &image->record.parent_key);
        g_hash_table_insert(by_key, &image->record.key, image);
        image->index = trace->images->len;
        g_ptr_array_add(trace->images, image);
    }
}

/* Hosts share no monotonic clock, so the wall clock lines up those from `first_host` on. */
static void align_hosts(struct mw_trace *trace, guint first_host, guint first_image)
{
    uint64_t start_ns = UINT64_MAX;
    for (guint i = first_image; i < trace->images->len; i++)
        start_ns = MIN(start_ns, ((struct mw_image *)trace->images->pdata[i])->record.unix_time_ns);
    for (guint i = first_host; i < trace->hosts->len; i++) {
        struct mw_host *host = trace->hosts->pdata[i];
        const struct mw_image *first = host->images->len ? host->images->pdata[0] : nullptr;
        if (first)
            host->origin_ns = first->record.time_ns - (first->record.unix_time_ns - start_ns);
    }
    trace->unix_time_ns = MIN(trace->unix_time_ns, start_ns);
}

static void load_run(struct mw_trace *trace, const struct mw_run_files *run, struct damage *damage)
{
    guint first_host = trace->hosts->len, first_image = trace->images->len;
    g_ptr_array_add(trace->run_names, mw_printable(run->name, -1));
    for (guint i = 0; i < run->images->len; i++) {
        const struct mw_image_files *files = run->images->pdata[i];
        const char *culprit;
        enum mw_read_result result = mw_image_load(trace, host_named(trace, files->host), files, &culprit);
        if (result != MW_READ_WHOLE && !damage->images++)
            *damage = (struct damage){ result, g_strdup(culprit), 1 };
    }
    for (guint i = first_host; i < trace->hosts->len; i++)
        link_images(trace, trace->hosts->pdata[i]);
    align_hosts(trace, first_host, first_image);
}

static int by_creation(const void *a, const void *b)
{
    const struct mw_thread *x = *(void *const *)a, *y = *(void *const *)b;
    if (x->image != y->image)
        return x->image->index < y->image->index ? -1 : 1;
    return (x->record.serial > y->record.serial) - (x->record.serial < y->record.serial);
}

static void number_threads(struct mw_trace *trace)
{
    g_ptr_array_sort(trace->threads, by_creation);
    for (guint i = 0; i < trace->threads->len; i++)
        ((struct mw_thread *)trace->threads->pdata[i])->index = i;
}

static void note_unfinished(struct mw_trace *trace)
{
    const struct mw_image *example = nullptr;
    unsigned count = 0;
    for (guint i = 0; i < trace->images->len; i++) {
        const struct mw_image *image = trace->images->pdata[i];
        if (!image->ended && !count++)
            example = image;
    }
    if (!example)
        return;
    g_autofree char *program = g_path_get_basename(example->program);
    g_autofree char *others = count > 1 ? g_strdup_printf(", like %u more,", count - 1) : g_strdup("");
    mw_trace_note(trace, MW_NOTE_INCOMPLETE,
                  "process %" G_GUINT64_FORMAT
                  " (%s)%s was killed or is still running; the report covers what "
                  "had been written",
                  example->record.pid, program, others);
}

static const char *const damage_texts[] = {
    [MW_READ_DAMAGED] = "is cut short or corrupt, or lacks a file that goes with it; record again",
    [MW_READ_FOREIGN] = "was not written by memwatch; give the folder that 'memwatch record' wrote",
    [MW_READ_OTHER_VERSION] = "has another format version; use the memwatch that recorded it",
    [MW_READ_REFUSED] = "cannot be opened; a recording is private to the user who made it",
};

static struct mw_trace *new_trace(void)
{
    struct mw_trace *trace = g_new0(struct mw_trace, 1);
    trace->run_names = g_ptr_array_new_with_free_func(g_free);
    trace->hosts = g_ptr_array_new_with_free_func(free_host);
    trace->images = g_ptr_array_new();
    trace->threads = g_ptr_array_new_with_free_func(mw_thread_free);
    trace->sites = g_ptr_array_new_with_free_func(g_free);
    trace->site_samples = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    trace->notes = g_array_new(FALSE, FALSE, sizeof(struct mw_note));
    trace->texts = g_string_chunk_new(4096);
    trace->unix_time_ns = UINT64_MAX;
    trace->complete = true;
    return trace;
}

struct mw_trace *mw_trace_open(const char *dir, const char *run, GError **error)
{
    unsigned available;
    g_autoptr(GPtrArray) runs = mw_folder_runs(dir, run, &available, error);
    if (!runs)
        return nullptr;
    struct mw_trace *trace = new_trace();
    struct damage damage = {};
    trace->runs_available = available;
    for (guint i = 0; i < runs->len; i++)
        load_run(trace, runs->pdata[i], &damage);
    g_autofree char *culprit = damage.path;
    if (!trace->images->len) {
        mw_fail(error, "%s %s", culprit, damage_texts[damage.result]);
        mw_trace_close(trace);
        return nullptr;
    }
    if (culprit)
        mw_trace_note(trace, MW_NOTE_INCOMPLETE, "part of the recording is left out: %s %s",
                      strrchr(culprit, '/') + 1, damage_texts[damage.result]);
    if (available > 1 && !run)
        mw_trace_note(trace, MW_NOTE_INFO,
                      "this is the latest of %u runs in the folder (%s); choose with --run", available,
                      (char *)trace->run_names->pdata[0]);
    number_threads(trace);
    note_unfinished(trace);
    return trace;
}

void mw_trace_close(struct mw_trace *trace)
{
    if (!trace)
        return;
    g_ptr_array_unref(trace->run_names);
    g_ptr_array_unref(trace->hosts);
    g_ptr_array_unref(trace->images);
    g_ptr_array_unref(trace->threads);
    g_ptr_array_unref(trace->sites);
    g_array_unref(trace->site_samples);
    g_array_unref(trace->notes);
    g_string_chunk_free(trace->texts);
    g_free(trace);
}

struct stream {
    const struct mw_image *image;
    struct mw_seat seat;
    mw_sample_visitor *visit;
    void *context;
    uint64_t done;
};

static bool stream_record(const struct mw_decoded *record, void *context)
{
    struct stream *stream = context;
    const struct mw_sample_record *sample = record->fields;
    if (record->kind != MW_RECORD_SAMPLE) {
        mw_seat_follow(&stream->seat, stream->image, record);
    } else if (stream->seat.thread) {
        stream->seat.cpu = (int)MIN(sample->cpu, MW_MAX_CPUS);
        stream->visit(&stream->seat, sample, stream->context);
        stream->done++;
    }
    return true;
}

void mw_trace_each_sample(const struct mw_trace *trace, mw_sample_visitor *visit, void *context)
{
    struct stream stream = { .visit = visit, .context = context };
    for (guint i = 0; i < trace->images->len; i++) {
        stream.image = trace->images->pdata[i];
        for (guint j = 0; j < stream.image->files->len; j++) {
            struct mw_thread_file file = g_array_index(stream.image->files, struct mw_thread_file, j);
            stream.seat.thread = nullptr;
            mw_read_file(file.path, &file.bytes, stream_record, &stream);
            mw_progress("sorting samples", (double)stream.done / (double)(trace->samples + 1));
        }
    }
}

const struct mw_module *mw_image_module(const struct mw_image *image, uint64_t address, uint64_t time_ns)
{
    for (; image; time_ns = MIN(time_ns, image->record.time_ns), image = image->parent) {
        const struct mw_module *module = mw_spans_earliest(image->module_spans, address, time_ns);
        if (module)
            return module;
    }
    return nullptr;
}

const char *mw_image_phase(const struct mw_image *image, uint64_t time_ns)
{
    for (; image; time_ns = MIN(time_ns, image->record.time_ns), image = image->parent) {
        const struct mw_mark *mark = mw_last_until(image->phases, time_ns);
        if (mark)
            return mark->phase;
    }
    return nullptr;
}
