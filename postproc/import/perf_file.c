/* The layout is that of tools/perf/Documentation/perf.data-file-format.txt in the kernel's source. */
#include "import/perf_file.h"

#include "cli/message.h"

#define FIRST_TOOL_RECORD 64 /* lower types are the kernel's */
#define PIPE_HEADER_BYTES 16
#define MAX_EVENTS 4096

struct section {
    uint64_t offset, bytes;
};

struct file_header {
    char magic[8];
    uint64_t header_bytes, attr_bytes;
    struct section attrs, data, unused;
    uint64_t features[4];
};

static struct mw_cursor section_of(struct mw_cursor whole, struct section section)
{
    mw_cursor_take(&whole, section.offset);
    return mw_cursor_take(&whole, section.bytes);
}

static struct mw_cursor follow_section(struct mw_cursor whole, struct mw_cursor *table)
{
    struct section section;
    mw_cursor_copy(table, &section, sizeof(section));
    return section_of(whole, section);
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
    return header->features[0] >> feature & 1;
}

static bool check_form(const struct file_header *header, GError **error)
{
    if (!memcmp(header->magic, "2ELIFREP", sizeof(header->magic)))
        return mw_fail(error,
                       "it has the other byte order; import it on a machine like the one that made it");
    if (memcmp(header->magic, "PERFILE2", sizeof(header->magic)) != 0)
        return mw_fail(error, "it is not a perf.data file; make one with '" MW_PERF_RECORD_COMMAND "'");
    if (header->header_bytes == PIPE_HEADER_BYTES)
        return mw_fail(error, "it was written to a pipe; run 'perf mem record' again with '-o FILE'");
    if (has_feature(header, MW_FEATURE_FOLDER))
        return mw_fail(error, "it is part of a folder; run 'perf mem record' again without --threads");
    if (has_feature(header, MW_FEATURE_COMPRESSED))
        return mw_fail(error, "it is compressed; run 'perf mem record' again without -z");
    if (has_feature(header, MW_FEATURE_AUX_TRACE))
        return mw_fail(error, "it holds a raw trace, such as Arm SPE's; turn that into samples with "
                              "'perf inject --itrace=M -i FILE -o plain.data'");
    return true;
}

static void free_event(void *data)
{
    struct mw_perf_event *event = data;
    g_free(event->name);
    g_free(event);
}

static bool read_events(struct mw_perf_file *file, struct mw_cursor whole, const struct file_header *header)
{
    struct mw_cursor attrs = section_of(whole, header->attrs);
    uint64_t id_budget = whole.left; /* overlapping lists of ids would take quadratic time */
    if (attrs.overrun || header->attr_bytes < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
        attrs.left / header->attr_bytes > MAX_EVENTS)
        return false;
    while (attrs.left >= header->attr_bytes) {
        struct mw_perf_event *event = g_new0(struct mw_perf_event, 1);
        event->index = file->events->len;
        g_ptr_array_add(file->events, event);
        struct mw_cursor attr = mw_cursor_take(&attrs, header->attr_bytes - sizeof(struct section));
        mw_cursor_copy(&attr, &event->attr, sizeof(event->attr));
        event->name = g_strdup_printf("event %#llx of PMU %u", event->attr.config, event->attr.type);
        struct mw_cursor ids = follow_section(whole, &attrs);
        if (ids.overrun || ids.left > id_budget)
            return false;
        id_budget -= ids.left;
        while (ids.left)
            g_hash_table_insert(file->events_by_id, GSIZE_TO_POINTER(mw_cursor_u64(&ids)), event);
    }
    return file->events->len;
}

static void read_event_names(struct mw_perf_file *file)
{
    struct mw_cursor names = file->features[MW_FEATURE_EVENT_NAMES];
    uint32_t count = mw_cursor_u32(&names), attr_bytes = mw_cursor_u32(&names);
    for (unsigned i = 0; count == file->events->len && i < count && !names.overrun; i++) {
        struct mw_perf_event *event = file->events->pdata[i];
        mw_cursor_take(&names, attr_bytes);
        uint64_t ids = mw_cursor_u32(&names);
        g_free(event->name);
        event->name = mw_perf_file_string(&names);
        mw_cursor_take(&names, ids * sizeof(uint64_t));
    }
}

/* perf fills in the data's size, and writes the optional sections after it, only when it ends in order. */
static void find_sections(struct mw_perf_file *file, struct mw_cursor whole, const struct file_header *header)
{
    struct mw_cursor rest = whole;
    mw_cursor_take(&rest, header->data.offset);
    file->data = mw_cursor_take(&rest, header->data.bytes ? header->data.bytes : UINT64_MAX);
    file->cut = file->data.overrun;
    for (int i = 0; i < MW_FEATURES; i++)
        if (has_feature(header, i))
            file->features[i] = follow_section(whole, &rest);
}

struct mw_perf_file *mw_perf_file_open(const char *contents, size_t bytes, GError **error)
{
    struct mw_cursor whole = { contents, bytes, false }, start = whole;
    struct file_header header;
    mw_cursor_copy(&start, &header, sizeof(header));
    if (!check_form(&header, error))
        return nullptr;

    struct mw_perf_file *file = g_new0(struct mw_perf_file, 1);
    file->events = g_ptr_array_new_with_free_func(free_event);
    file->events_by_id = g_hash_table_new(nullptr, nullptr);
    if (!read_events(file, whole, &header)) {
        mw_fail(error, "its list of events is damaged or cut; copy or record it again");
        mw_perf_file_close(file);
        return nullptr;
    }
    find_sections(file, whole, &header);
    read_event_names(file);
    return file;
}

void mw_perf_file_close(struct mw_perf_file *file)
{
    if (!file)
        return;
    g_ptr_array_unref(file->events);
    g_hash_table_unref(file->events_by_id);
    g_free(file);
}

char *mw_perf_file_string(struct mw_cursor *section)
{
    return mw_cursor_text(mw_cursor_take(section, mw_cursor_u32(section)));
}

static uint64_t word_at(struct mw_cursor body, uint64_t index)
{
    mw_cursor_take(&body, index * sizeof(uint64_t));
    return mw_cursor_u64(&body);
}

/* Records that are not samples end with some of a sample's fields; `later` are those after the one wanted. */
static uint64_t trailer_word(struct mw_cursor body, const struct perf_event_attr *attr, uint64_t wanted,
                             uint64_t later)
{
    uint64_t words = body.left / sizeof(uint64_t), back = 1 + __builtin_popcountll(attr->sample_type & later);
    return attr->sample_id_all && attr->sample_type & wanted && back <= words ? word_at(body, words - back)
                                                                              : 0;
}

/* perf sees to it that all the events of a file keep their id in the same place. */
static uint64_t id_of(const struct mw_perf_entry *entry, const struct perf_event_attr *attr)
{
    const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    bool leads = attr->sample_type & PERF_SAMPLE_IDENTIFIER;
    if (entry->header.type != PERF_RECORD_SAMPLE)
        return trailer_word(entry->body, attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID,
                            leads ? 0 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    if (!leads && !(attr->sample_type & PERF_SAMPLE_ID))
        return 0;
    return word_at(entry->body, leads ? 0 : __builtin_popcountll(attr->sample_type & before));
}

static bool parse_sample(struct mw_perf_entry *entry)
{
    const struct perf_event_attr *attr = &entry->event->attr;
    struct mw_perf_layout layout = { attr->sample_type, attr->read_format, attr->branch_sample_type,
                                     attr->sample_regs_user, attr->sample_regs_intr };
    uint64_t aligned[UINT16_MAX / sizeof(uint64_t) + 1];
    memcpy(aligned, entry->body.at, entry->body.left);
    bool whole = mw_perf_parse_sample(&layout, aligned, entry->body.left / sizeof(uint64_t), &entry->sample);
    entry->sample.regs = entry->sample.counts = nullptr;
    return whole;
}

bool mw_perf_file_read(const struct mw_perf_file *file, uint64_t offset, struct mw_perf_entry *out)
{
    struct mw_cursor data = file->data;
    const struct mw_perf_event *first = file->events->pdata[0];
    *out = (struct mw_perf_entry){ .event = first };
    mw_cursor_take(&data, offset);
    mw_cursor_copy(&data, &out->header, sizeof(out->header));
    if (out->header.size < sizeof(out->header))
        return false;
    out->body = mw_cursor_take(&data, out->header.size - sizeof(out->header));
    if (out->body.overrun || out->header.type >= FIRST_TOOL_RECORD)
        return !out->body.overrun;

    const void *event = g_hash_table_lookup(file->events_by_id, GSIZE_TO_POINTER(id_of(out, &first->attr)));
    out->event = event ? event : first;
    if (out->header.type == PERF_RECORD_SAMPLE)
        return parse_sample(out);
    out->sample.time =
        trailer_word(out->body, &out->event->attr, PERF_SAMPLE_TIME,
                     PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    return true;
}
