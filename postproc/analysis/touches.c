#include "analysis/touches.h"

#include "analysis/nodes.h"

#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)
#define ABOUT_TO_FAULT_NS 10000000
/* A fault this long before a loss began, or after, was part of the same work. */
#define BEFORE_LOSS_NS 20000000
#define AFTER_LOSS_NS 200000000
#define PROBED_BYTES (UINT64_C(4) << 20)
/* One part of a divided block, its lost end and the next such part make three. */
#define LEAST_TURNS 4
/* Bounds the search back through moves and forks, which a damaged recording could make endless. */
#define MAX_STEPS 64

struct fork {
    uint64_t time_ns, child_end_ns;
};

struct image_index {
    struct mw_spans *faults; /* faults, populated ranges and moves */
    struct mw_spans *hints;  /* system calls' buffers, and gaps left by lost faults */
    GArray *forks;           /* in time order */
    bool has_hinting_faults;
};

struct mw_touches {
    struct image_index *images;
    unsigned count;
};

static bool is_hint(const struct mw_touch *touch)
{
    return touch->kind == MW_TOUCH_READ_INTO || touch->kind == MW_TOUCH_GAP;
}

static void index_touch(struct image_index *index, struct mw_segments *segments, const struct mw_touch *touch)
{
    mw_spans_add(is_hint(touch) ? &index->hints : &index->faults, touch->start, touch->bytes, touch->time_ns,
                 touch);
    uint64_t at = touch->start, end = at + touch->bytes;
    for (int step = 0; step < MAX_STEPS && at < end && touch->kind != MW_TOUCH_MOVED; step++) {
        const struct mw_window *window =
            mw_segments_window(segments, touch->seat.thread->image, at, touch->end_ns);
        if (!window)
            return;
        uint64_t bytes = MIN(end, window->mapping->start + window->mapping->bytes) - at;
        mw_spans_add(is_hint(touch) ? &window->segment->hints : &window->segment->faults,
                     mw_window_offset(window, at), bytes, touch->time_ns, touch);
        at += bytes;
    }
}

struct mw_touches *mw_touches_new(const struct mw_trace *trace, struct mw_segments *segments, bool real_nodes)
{
    struct mw_touches *touches = g_new0(struct mw_touches, 1);
    touches->count = trace->images->len;
    touches->images = g_new0(struct image_index, touches->count);
    for (unsigned i = 0; i < touches->count; i++) {
        const struct mw_image *image = trace->images->pdata[i];
        touches->images[i].has_hinting_faults = real_nodes && mw_host_balances(image->host);
        for (guint j = 0; j < image->touches->len; j++)
            index_touch(&touches->images[i], segments, &g_array_index(image->touches, struct mw_touch, j));
        touches->images[i].forks = g_array_new(FALSE, FALSE, sizeof(struct fork));
        struct fork fork = { image->record.time_ns, image->ended ? image->end_ns : UINT64_MAX };
        if (image->parent)
            g_array_append_val(touches->images[image->parent->index].forks, fork);
    }
    return touches;
}

void mw_touches_free(struct mw_touches *touches)
{
    for (unsigned i = 0; i < touches->count; i++) {
        mw_spans_free(touches->images[i].faults);
        mw_spans_free(touches->images[i].hints);
        g_array_unref(touches->images[i].forks);
    }
    g_free(touches->images);
    g_free(touches);
}

/*
 * A fork write-protects the parent's pages. If the child has gone by the time that the parent writes, the
 * fault finds the page unshared and leaves it where it is. Returns the time of such a fork, or 0.
 */
static uint64_t spent_fork_before(const struct image_index *index, const struct mw_touch *touch)
{
    const struct fork *fork = mw_last_until(index->forks, touch->time_ns);
    return fork && fork->child_end_ns <= touch->end_ns ? fork->time_ns : 0;
}

static const struct mw_touch *placing_fault(const struct image_index *index,
                                            const struct mw_page_query *query)
{
    const struct mw_touch *touch = mw_spans_latest(index->faults, query->address, query->time_ns);
    if (touch && index->has_hinting_faults && touch->time_ns >= query->born_ns)
        return mw_spans_earliest(index->faults, query->address, query->born_ns);
    for (int step = 0; touch && touch->kind <= MW_TOUCH_FAULT_DOWN && step < MAX_STEPS; step++) {
        uint64_t fork_ns = spent_fork_before(index, touch);
        const struct mw_touch *before =
            fork_ns ? mw_spans_latest(index->faults, query->address, touch->time_ns - 1) : nullptr;
        if (!before || before->time_ns >= fork_ns || before->end_ns < query->born_ns)
            break;
        touch = before;
    }
    return touch;
}

/* Evidence on this very page, in this image. */
static struct mw_evidence find_on_page(const struct image_index *index, const struct mw_page_query *query)
{
    const struct mw_touch *fault = placing_fault(index, query);
    if (fault && !(query->own_mapping && fault->end_ns < query->born_ns))
        return (struct mw_evidence){ .touch = fault, .certain = true };
    const struct mw_touch *hint =
        mw_spans_earliest(index->hints, query->address, query->own_mapping ? query->born_ns : 0);
    if (hint && hint->time_ns <= query->time_ns)
        return (struct mw_evidence){ .touch = hint };
    /* An older fault is the allocator's own on the first page; elsewhere realloc may have kept its page. */
    return (struct mw_evidence){ .touch = fault,
                                 .certain = fault && (fault->kind > MW_TOUCH_FAULT_DOWN ||
                                                      fault->start <= query->block_start) };
}

/* Follows the page back through moves and into the images that this one was forked from. */
static struct mw_evidence trace_back(const struct mw_touches *touches, struct mw_page_query query)
{
    for (int step = 0; query.image && step < MAX_STEPS; step++) {
        struct mw_evidence found = find_on_page(&touches->images[query.image->index], &query);
        if (found.touch && found.touch->kind == MW_TOUCH_MOVED) {
            query.address += found.touch->caller - found.touch->start;
            query.time_ns = found.touch->time_ns - 1;
            query.born_ns = 0;
        } else if (found.touch) {
            return found;
        } else {
            query.time_ns = MIN(query.time_ns, query.image->record.time_ns);
            query.image = query.image->parent;
        }
    }
    return (struct mw_evidence){ .touch = nullptr };
}

static struct mw_evidence find_private(const struct mw_touches *touches, const struct mw_page_query *query)
{
    struct mw_evidence found = trace_back(touches, *query);
    if (found.touch)
        return found;
    /* A sample can name the access that is about to fault. */
    const struct image_index *index = &touches->images[query->image->index];
    const struct mw_touch *next = mw_spans_earliest(index->faults, query->address, query->time_ns);
    if (next && next->kind != MW_TOUCH_MOVED && next->time_ns - query->time_ns < ABOUT_TO_FAULT_NS)
        return (struct mw_evidence){ .touch = next, .certain = true };
    /* Else the closest page of the block that has evidence; a small block may share a huge page. */
    uint64_t low = query->block_start, high = low + query->block_bytes;
    if (query->block_bytes < HUGE_PAGE_BYTES && !query->own_mapping) {
        low = query->address & ~(HUGE_PAGE_BYTES - 1);
        high = low + HUGE_PAGE_BYTES;
    }
    /* The top of a stack is touched by the thread's creator, so only what lies below speaks for its owner. */
    if (query->is_stack) {
        low = query->block_start;
        high = query->address;
    }
    struct mw_page_query near = *query;
    near.address = mw_spans_nearest(index->faults, query->address, low, high);
    uint64_t hinted = mw_spans_nearest(index->hints, query->address, low, high);
    if (hinted != query->address &&
        (near.address == query->address || (hinted ^ query->address) < HUGE_PAGE_BYTES))
        near.address = hinted;
    return (struct mw_evidence){ .touch = near.address != query->address ? trace_back(touches, near).touch
                                                                         : nullptr };
}

/* Whether faults were lost where pages change hands every so often, so that neighbours say nothing. */
static bool is_lost_among_turns(const struct image_index *index, const struct mw_page_query *query)
{
    uint64_t low = query->block_start, page_bytes = query->image->record.page_bytes;
    if (!query->image->touch_losses->len)
        return false;
    uint64_t edge = mw_spans_nearest(index->faults, query->address, low, low + query->block_bytes);
    const struct mw_touch *touch = mw_spans_latest(index->faults, edge, query->time_ns);
    const uint64_t *loss_ns =
        touch ? mw_last_until(query->image->touch_losses, touch->end_ns + BEFORE_LOSS_NS) : nullptr;
    if (!loss_ns || *loss_ns + AFTER_LOSS_NS < touch->time_ns)
        return false;
    bool is_below = edge < query->address;
    uint64_t reach = MAX(PROBED_BYTES, is_below ? query->address - edge : edge - query->address);
    const struct mw_thread *toucher = touch->seat.thread;
    unsigned turns = 0;
    for (uint64_t step = page_bytes; step <= reach; step += MAX(page_bytes, step / 3)) {
        uint64_t probe = is_below ? edge - step : edge + step;
        if (probe - low >= query->block_bytes)
            break;
        touch = mw_spans_latest(index->faults, probe, query->time_ns);
        turns += toucher != (touch ? touch->seat.thread : nullptr);
        toucher = touch ? touch->seat.thread : nullptr;
    }
    return turns >= LEAST_TURNS;
}

/* Each process faults on a shared page when it first uses it, but only the first of all places it. */
static struct mw_evidence find_shared(const struct mw_page_query *query)
{
    const struct mw_segment *segment = query->window->segment;
    uint64_t offset = mw_window_offset(query->window, query->address);
    const struct mw_touch *fault = mw_spans_earliest(segment->faults, offset, 0);
    const struct mw_touch *hint = mw_spans_earliest(segment->hints, offset, 0);
    if (hint && (!fault || hint->time_ns < fault->time_ns))
        return (struct mw_evidence){ .touch = hint };
    if (fault)
        return (struct mw_evidence){ .touch = fault, .certain = true };
    offset = mw_spans_nearest(segment->faults, offset, 0, segment->bytes);
    return (struct mw_evidence){ .touch = mw_spans_earliest(segment->faults, offset, 0) };
}

struct mw_evidence mw_touches_find(const struct mw_touches *touches, const struct mw_page_query *query)
{
    struct mw_evidence found = query->window ? find_shared(query) : find_private(touches, query);
    /* A thread's first faults come before it is watched, so an older one is from an earlier mapping. */
    if (query->is_stack && found.touch && found.touch->end_ns < query->born_ns)
        found.touch = nullptr;
    if (!found.certain && !query->window && !(found.touch && found.touch->kind == MW_TOUCH_READ_INTO) &&
        is_lost_among_turns(&touches->images[query->image->index], query))
        return (struct mw_evidence){ .is_lost = true };
    return found;
}
