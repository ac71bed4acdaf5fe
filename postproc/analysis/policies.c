#include "analysis/policies.h"

#include <linux/mempolicy.h>
#include <string.h>

/* Newer than the oldest headers that we build with. */
#define MODE_PREFERRED_MANY 5
#define MODE_WEIGHTED_INTERLEAVE 6
#define MODE_BITS 0xff
/* A policy older than a mapping belonged to an earlier one. This allows for the rounding of births. */
#define BIRTH_SLACK_NS 20000

struct mw_policies {
    const struct mw_nodes *nodes;
    struct mw_spans **ranges; /* by image */
    unsigned images;
};

struct mw_policies *mw_policies_new(const struct mw_trace *trace, const struct mw_nodes *nodes)
{
    struct mw_policies *policies = g_new0(struct mw_policies, 1);
    *policies =
        (struct mw_policies){ nodes, g_new0(struct mw_spans *, trace->images->len), trace->images->len };
    for (guint i = 0; i < trace->images->len; i++) {
        GArray *records = ((const struct mw_image *)trace->images->pdata[i])->policies;
        for (guint j = 0; j < records->len; j++) {
            const struct mw_policy_record *policy = &g_array_index(records, struct mw_policy_record, j);
            mw_spans_add(&policies->ranges[i], policy->start, policy->bytes, policy->time_ns, policy);
        }
    }
    return policies;
}

void mw_policies_free(struct mw_policies *policies)
{
    for (unsigned i = 0; i < policies->images; i++)
        mw_spans_free(policies->ranges[i]);
    g_free(policies->ranges);
    g_free(policies);
}

static const struct mw_policy_record *range_policy(const struct mw_policies *policies,
                                                   const struct mw_page_query *query, uint64_t time_ns)
{
    for (const struct mw_image *image = query->image; image; image = image->parent) {
        const struct mw_policy_record *policy =
            mw_spans_latest(policies->ranges[image->index], query->address, time_ns);
        if (policy)
            return query->own_mapping && policy->time_ns + BIRTH_SLACK_NS < query->born_ns ? nullptr : policy;
        time_ns = MIN(time_ns, image->record.time_ns);
    }
    return nullptr;
}

static const struct mw_policy_record *policy_in_force(const struct mw_policies *policies,
                                                      const struct mw_page_query *query,
                                                      const struct mw_touch *touch)
{
    const struct mw_policy_record *policy = range_policy(policies, query, query->time_ns);
    if (policy && policy->time_ns > touch->end_ns && !(policy->flags & (MPOL_MF_MOVE | MPOL_MF_MOVE_ALL)))
        policy = range_policy(policies, query, touch->end_ns);
    return policy && (policy->mode & MODE_BITS) != MPOL_DEFAULT
               ? policy
               : mw_last_until(touch->seat.thread->policies, touch->time_ns);
}

/* Returns how many nodes the mask names. */
static unsigned list_nodes(const struct mw_nodes *nodes, const struct mw_policy_record *policy,
                           uint8_t listed[MW_NODE_IDS])
{
    unsigned count = 0;
    for (unsigned word = 0; word < MW_NODE_MASK_WORDS; word++) {
        for (uint64_t bits = policy->nodes[word]; bits; bits &= bits - 1) {
            listed[count] = mw_nodes_of_id(nodes, 64 * word + __builtin_ctzll(bits));
            count += listed[count] != MW_NO_NODE;
        }
    }
    return count;
}

uint8_t mw_policies_node(const struct mw_policies *policies, const struct mw_page_query *query,
                         const struct mw_touch *touch)
{
    const struct mw_nodes *nodes = policies->nodes;
    const struct mw_policy_record *policy = policy_in_force(policies, query, touch);
    uint8_t listed[MW_NODE_IDS];
    unsigned count = policy ? list_nodes(nodes, policy, listed) : 0;
    if (!count)
        return MW_NO_NODE;
    unsigned mode = policy->mode & MODE_BITS;
    if (mode == MPOL_INTERLEAVE || mode == MODE_WEIGHTED_INTERLEAVE) {
        uint64_t page = (query->window ? mw_window_offset(query->window, query->address) : query->address) /
                        touch->page_bytes;
        /* "All nodes" on the recording host means all the virtual ones. */
        return nodes->is_virtual && count >= nodes->real_count ? page % nodes->count : listed[page % count];
    }
    if (mode != MPOL_BIND && mode != MPOL_PREFERRED && mode != MODE_PREFERRED_MANY)
        return MW_NO_NODE;
    /* Of several, the kernel takes the toucher's own if it is allowed. */
    uint8_t own = mw_nodes_of_seat(nodes, &touch->seat);
    if (count > 1 && mode != MPOL_PREFERRED && (memchr(listed, own, count) || count >= nodes->real_count))
        return MW_NO_NODE;
    return listed[0];
}
