/*
 * A recording, analysed: its objects, and for each the samples that hit it, named and placed.
 * This is what diagnosis reads. Formats read the JSON document made from it (report/document.h).
 */
#ifndef MW_PROFILE_H
#define MW_PROFILE_H

#include "analysis/level.h"
#include "analysis/nodes.h"
#include "symbols/symbols.h"

#define MW_LINE_BYTES 64

#define MW_NO_INDEX UINT32_MAX

/* With more of its samples unresolved, a run could hide a fault. */
#define MW_MOST_UNRESOLVED 0.15

/* Why a page is where it is. */
enum mw_cause {
    MW_CAUSE_UNKNOWN,
    MW_CAUSE_FIRST_TOUCH,
    MW_CAUSE_POLICY,
    MW_CAUSE_RECYCLED, /* touched before the block was allocated; known only for blocks over 4 KiB */
    MW_CAUSE_INFERRED, /* no fault was seen on this page */
    MW_CAUSES
};

enum mw_locality {
    MW_LOCAL,
    MW_REMOTE,
    MW_TIER,     /* on a node without CPUs, which is local to no thread */
    MW_UNPLACED, /* the node is not known */
    MW_LOCALITIES
};

/* One sample. Ten million of these must fit in well under 1 GB. */
struct mw_access {
    uint64_t time_ns; /* since the run began */
    uint64_t address;
    uint64_t offset, block_bytes; /* of the block, variable or whole shared segment */
    uint32_t thread;              /* index into trace->threads */
    uint32_t frame;               /* the accessing instruction, for mw_symbols_frame */
    union {
        struct {
            uint32_t toucher;     /* the thread that touched the page first, or MW_NO_INDEX */
            uint32_t touch_frame; /* where it did, or MW_NO_INDEX */
        };
        uint64_t born_ns; /* the block's birth, kept here only until the access is placed */
    };
    uint16_t flags;              /* MW_SAMPLE_* */
    uint16_t latency;            /* cycles; 0 if not measured */
    uint8_t cpu_node, page_node; /* indices into nodes->list, or MW_NO_NODE */
    uint16_t locality : 2, cause : 3, level : 4, event : 3, tlb_known : 1, tlb_miss : 1;
};

static_assert(sizeof(struct mw_access) == 56, "memory per sample changed");

/* An object's accesses in the loops whose turns could be counted. */
struct mw_traffic {
    double samples, accesses;
    double log_pace_sum; /* over those samples, of the accesses that one stands for in its loop */
};

/* A store that sampled code was heading for. It stands for MW_SAMPLES_A_STORE samples. */
struct mw_upcoming_store {
    uint64_t time_ns; /* since the run began */
    uint32_t frame;
};

/* All the blocks from one call path, in every process; or one variable, or one shared segment. */
struct mw_object {
    char id[17];
    const char *name, *kind;
    const char *file;              /* the mapped file, or nullptr */
    GPtrArray *stack;              /* struct mw_frame, innermost first */
    const struct mw_frame *site;   /* the frame that it is named for, or nullptr */
    const struct mw_frame *via;    /* the caller that tells it from others of the same name, or nullptr */
    unsigned earlier_in_statement; /* objects that the same Fortran statement allocates before it */
    GPtrArray *sites;              /* struct mw_site: the raw call paths merged into it; none for a global */
    const struct mw_global *global;
    bool counted; /* whether allocations and bytes are known */
    uint64_t allocations, bytes;
    uint64_t counts[MW_LOCALITIES];
    uint64_t latency, remote_latency; /* sums, in cycles */
    struct mw_traffic traffic;
    GArray *upcoming_stores;    /* or nullptr */
    struct mw_access *accesses; /* a thread's are together, in the order recorded */
    size_t count, capacity;
    bool owns_accesses; /* else they lie in the profile's store */
};

struct mw_thread_load {
    uint64_t samples; /* with or without an address */
    uint64_t counts[MW_LOCALITIES];
    uint8_t node; /* where it was last seen, or MW_NO_NODE */
};

struct mw_profile_options {
    const char *run;         /* nullptr, "latest", "all" or a name */
    const char *root;        /* where binaries are looked for first, or nullptr */
    unsigned nodes;          /* predict for this many; 0: measure where that is possible */
    uint64_t from_ns, to_ns; /* to_ns 0: to the end */
    const char *phase;
    uint64_t pid, rank_plus_1; /* 0: all */
    unsigned most_objects;     /* that a document need list; 0: all */
};

struct mw_profile {
    struct mw_profile_options options;
    struct mw_trace *trace;
    struct mw_symbols *symbols;
    struct mw_nodes *nodes;
    GPtrArray *objects;             /* most costly first; those never sampled come last */
    struct mw_thread_load *threads; /* by the thread's index */
    uint64_t samples, addressed, attributed, inferred;
    uint64_t unresolved;                  /* samples of an access whose address was not found */
    uint32_t unresolved_frame;            /* where most of them are */
    uint64_t hardware, levels[MW_LEVELS]; /* of the addressed samples */
    uint64_t counts[MW_LOCALITIES];
    uint64_t *matrix; /* [cpu_node * nodes->count + page_node], of the addressed samples */
    uint64_t duration_ns;
    struct mw_access *store;
};

/* The options' texts must outlive the profile. */
struct mw_profile *mw_profile_open(const char *dir, const struct mw_profile_options *options, GError **error);
void mw_profile_close(struct mw_profile *profile);

/* Whether the options leave out part of the run. */
bool mw_profile_is_filtered(const struct mw_profile *profile);
bool mw_profile_selects(const struct mw_profile *profile, const struct mw_image *image);

#endif
