/*
 * A segment tree over the ranges' end points. A range is listed in the few nodes that tile it, so memory
 * stays near linear however often addresses are reused. Each list is in time order.
 */
#include "trace/spans.h"

#define NEARBY_LEAVES 16

struct span {
    uint64_t time_ns, start, end;
    const void *item;
};

struct node {
    uint32_t first; /* its list in `members` ends where the next node's begins */
    uint32_t above; /* the closest ancestor with a list, or 0 */
};

struct mw_spans {
    GArray *all;        /* struct span; in time order once built */
    GArray *edges;      /* leaf i is [edges[i], edges[i + 1]) */
    struct node *nodes; /* node 1 is the root, and leaf i is node edges->len + i */
    uint32_t *members;
    size_t last_leaf; /* queries tend to stay near it */
};

void mw_spans_add(struct mw_spans **spans, uint64_t start, uint64_t bytes, uint64_t time_ns, const void *item)
{
    struct span span = { time_ns, start, start + bytes, item };
    if (span.end <= start)
        return;
    if (!*spans) {
        *spans = g_new0(struct mw_spans, 1);
        (*spans)->all = g_array_new(FALSE, FALSE, sizeof(struct span));
    }
    g_array_append_val((*spans)->all, span);
}

void mw_spans_free(struct mw_spans *spans)
{
    if (!spans)
        return;
    g_array_unref(spans->all);
    if (spans->edges)
        g_array_unref(spans->edges);
    g_free(spans->nodes);
    g_free(spans->members);
    g_free(spans);
}

int mw_by_first_number(const void *a, const void *b)
{
    const uint64_t *x = a, *y = b;
    return (*x > *y) - (*x < *y);
}

static uint64_t edge(const struct mw_spans *spans, size_t i)
{
    return g_array_index(spans->edges, uint64_t, i);
}

/* The first edge is 0, so every address has a leaf. */
static size_t leaf_of(struct mw_spans *spans, uint64_t address)
{
    const uint64_t *edges = (const uint64_t *)spans->edges->data;
    size_t low = spans->last_leaf - MIN(spans->last_leaf, NEARBY_LEAVES), count = 2 * NEARBY_LEAVES;
    if (low + count >= spans->edges->len || address < edges[low] || address >= edges[low + count]) {
        low = 0;
        count = spans->edges->len;
    }
    for (; count > 1; count -= count / 2)
        low += edges[low + count / 2] <= address ? count / 2 : 0;
    return spans->last_leaf = low;
}

static void find_edges(struct mw_spans *spans)
{
    GArray *edges = spans->edges = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_array_set_size(edges, 1);
    for (guint i = 0; i < spans->all->len; i++) {
        g_array_append_val(edges, g_array_index(spans->all, struct span, i).start);
        g_array_append_val(edges, g_array_index(spans->all, struct span, i).end);
    }
    g_array_sort(edges, mw_by_first_number);
    guint kept = 1;
    for (guint i = 1; i < edges->len; i++)
        if (edge(spans, i) != edge(spans, kept - 1))
            g_array_index(edges, uint64_t, kept++) = edge(spans, i);
    g_array_set_size(edges, kept);
}

static void enter(struct mw_spans *spans, size_t node, uint32_t member)
{
    if (spans->members)
        spans->members[--spans->nodes[node].first] = member;
    else
        spans->nodes[node].first++;
}

/* Counts each node's members on the first call, and fills the lists from their ends on the second. */
static void distribute(struct mw_spans *spans)
{
    for (guint i = spans->all->len; i-- > 0;) {
        const struct span *span = &g_array_index(spans->all, struct span, i);
        size_t low = spans->edges->len + leaf_of(spans, span->start);
        size_t high = spans->edges->len + leaf_of(spans, span->end);
        for (; low < high; low /= 2, high /= 2) {
            if (low & 1)
                enter(spans, low++, i);
            if (high & 1)
                enter(spans, --high, i);
        }
    }
}

static bool has_list(const struct mw_spans *spans, size_t node)
{
    return spans->nodes[node].first < spans->nodes[node + 1].first;
}

static void build(struct mw_spans *spans)
{
    g_array_sort(spans->all, mw_by_first_number);
    find_edges(spans);
    size_t count = 2 * (size_t)spans->edges->len;
    spans->nodes = g_new0(struct node, count + 1);
    distribute(spans);
    for (size_t node = 1; node <= count; node++)
        spans->nodes[node].first += spans->nodes[node - 1].first;
    spans->members = g_new(uint32_t, spans->nodes[count].first);
    distribute(spans);
    for (size_t node = 2; node < count; node++)
        spans->nodes[node].above = has_list(spans, node / 2) ? node / 2 : spans->nodes[node / 2].above;
}

static bool ready(struct mw_spans *spans)
{
    if (spans && !spans->nodes)
        build(spans);
    return spans;
}

static const struct span *member(const struct mw_spans *spans, size_t at)
{
    return &g_array_index(spans->all, struct span, spans->members[at]);
}

/* Where in the node's list the ranges later than time_ns begin. */
static size_t first_after(const struct mw_spans *spans, size_t node, uint64_t time_ns)
{
    size_t low = spans->nodes[node].first, high = spans->nodes[node + 1].first;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (member(spans, middle)->time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const void *mw_spans_latest(struct mw_spans *spans, uint64_t address, uint64_t until_ns)
{
    if (!ready(spans))
        return nullptr;
    const struct span *best = nullptr;
    for (size_t node = spans->edges->len + leaf_of(spans, address); node; node = spans->nodes[node].above) {
        size_t at = first_after(spans, node, until_ns);
        if (at > spans->nodes[node].first && (!best || member(spans, at - 1) > best))
            best = member(spans, at - 1);
    }
    return best ? best->item : nullptr;
}

const void *mw_spans_earliest(struct mw_spans *spans, uint64_t address, uint64_t from_ns)
{
    if (!ready(spans))
        return nullptr;
    const struct span *best = nullptr;
    for (size_t node = spans->edges->len + leaf_of(spans, address); node; node = spans->nodes[node].above) {
        size_t at = from_ns ? first_after(spans, node, from_ns - 1) : spans->nodes[node].first;
        if (at < spans->nodes[node + 1].first && (!best || member(spans, at) < best))
            best = member(spans, at);
    }
    return best ? best->item : nullptr;
}

uint64_t mw_spans_nearest(struct mw_spans *spans, uint64_t address, uint64_t low, uint64_t high)
{
    if (!ready(spans))
        return address;
    size_t leaf = leaf_of(spans, address);
    uint64_t below = edge(spans, leaf), above = leaf + 1 < spans->edges->len ? edge(spans, leaf + 1) : high;
    if (below > low && (above >= high || address - below <= above - address))
        return below - 1;
    return above < high ? above : address;
}

const void *mw_last_until(GArray *list, uint64_t until)
{
    if (!list || !list->len)
        return nullptr;
    const uint64_t *found = (const uint64_t *)list->data;
    size_t words = g_array_get_element_size(list) / sizeof(uint64_t);
    for (size_t count = list->len; count > 1; count -= count / 2)
        found += found[count / 2 * words] <= until ? count / 2 * words : 0;
    return *found <= until ? found : nullptr;
}
