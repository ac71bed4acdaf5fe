/* The nodes that a report speaks of, real or virtual, and which of them a thread is on. */
#ifndef MW_NODES_H
#define MW_NODES_H

#include "trace/trace.h"

#define MW_MAX_NODES 255
#define MW_NO_NODE 255
#define MW_MAX_VIRTUAL_NODES 64
#define MW_NODE_IDS (64 * MW_NODE_MASK_WORDS)

enum mw_placement {
    MW_PLACEMENT_UNKNOWN,
    MW_PLACEMENT_MEASURED,
    MW_PLACEMENT_PREDICTED,
};

struct mw_node {
    unsigned id;
    const char *cpus; /* the kernel's list; nullptr for a virtual node */
    bool has_cpus, has_memory;
    bool is_tier;                    /* memory that is local to no CPU */
    uint8_t home;                    /* itself, or if it has no memory the nearest node that has */
    uint8_t distances[MW_MAX_NODES]; /* by index; 0 where not known */
};

struct mw_nodes {
    enum mw_placement placement;
    bool is_virtual;
    unsigned count;
    struct mw_node list[MW_MAX_NODES];
    /* Private. */
    unsigned real_count;
    uint8_t index_of_id[MW_NODE_IDS]; /* the real nodes */
    GArray **node_of_cpu;             /* by host; for virtual nodes, only the CPUs with pinned threads */
    unsigned hosts;
    unsigned *first_node; /* by image */
};

/* `wanted` is the number of virtual nodes, or 0 for the real ones if there are several and else 2. */
struct mw_nodes *mw_nodes_new(struct mw_trace *trace, unsigned wanted);
void mw_nodes_free(struct mw_nodes *nodes);

/* The node whose memory is local to a thread at this seat, or MW_NO_NODE. */
uint8_t mw_nodes_of_seat(const struct mw_nodes *nodes, const struct mw_seat *seat);

/* The node that stands for the kernel's node `id`, or MW_NO_NODE. */
uint8_t mw_nodes_of_id(const struct mw_nodes *nodes, uint64_t id);

/* Whether the kernel was moving pages by itself. */
bool mw_host_balances(const struct mw_host *host);

#endif
