#include "analysis/segments.h"

static void free_segment(void *data)
{
    struct mw_segment *segment = data;
    mw_spans_free(segment->faults);
    mw_spans_free(segment->hints);
    g_free(segment);
}

/* Images come in order of start, so a segment's first site is that of its creator. */
static void add_windows(struct mw_segments *segments, const struct mw_trace *trace,
                        const struct mw_image *image, GHashTable *by_number)
{
    for (guint i = 0; i < image->mappings->len; i++) {
        const struct mw_mapping_record *mapping =
            &g_array_index(image->mappings, struct mw_mapping_record, i);
        int site = mw_image_site(image, mapping->site);
        struct mw_window window = { mapping, site < 0 ? nullptr : trace->sites->pdata[site],
                                    g_hash_table_lookup(by_number, &mapping->segment) };
        if (mapping->segment && !window.segment) {
            window.segment = g_new0(struct mw_segment, 1);
            g_ptr_array_add(segments->all, window.segment);
            g_hash_table_insert(by_number, (void *)&mapping->segment, window.segment);
        }
        if (window.segment) {
            window.segment->bytes = MAX(window.segment->bytes, mapping->offset + mapping->bytes);
            window.segment->site = window.segment->site ? window.segment->site : window.site;
        }
        g_array_append_val(segments->windows, window);
    }
}

struct mw_segments *mw_segments_new(const struct mw_trace *trace)
{
    struct mw_segments *segments = g_new0(struct mw_segments, 1);
    segments->all = g_ptr_array_new_with_free_func(free_segment);
    segments->windows = g_array_new(FALSE, FALSE, sizeof(struct mw_window));
    segments->images = trace->images->len;
    segments->spans = g_new0(struct mw_spans *, segments->images);
    for (guint i = 0; i < trace->hosts->len; i++) {
        const struct mw_host *host = trace->hosts->pdata[i];
        g_autoptr(GHashTable) by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
        for (guint j = 0; j < host->images->len; j++)
            add_windows(segments, trace, host->images->pdata[j], by_number);
    }
    guint next = 0;
    for (guint i = 0; i < segments->images; i++) {
        const struct mw_image *image = trace->images->pdata[i];
        for (guint j = 0; j < image->mappings->len; j++) {
            const struct mw_window *window = &g_array_index(segments->windows, struct mw_window, next++);
            mw_spans_add(&segments->spans[i], window->mapping->start, window->mapping->bytes,
                         window->mapping->time_ns, window);
        }
    }
    return segments;
}

void mw_segments_free(struct mw_segments *segments)
{
    for (unsigned i = 0; i < segments->images; i++)
        mw_spans_free(segments->spans[i]);
    g_free(segments->spans);
    g_array_unref(segments->windows);
    g_ptr_array_unref(segments->all);
    g_free(segments);
}

const struct mw_window *mw_segments_window(const struct mw_segments *segments, const struct mw_image *image,
                                           uint64_t address, uint64_t time_ns)
{
    const struct mw_window *window = mw_spans_latest(segments->spans[image->index], address, time_ns);
    return window && window->segment ? window : nullptr;
}
