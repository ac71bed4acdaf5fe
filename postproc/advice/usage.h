/* How an object is used once it has been set up: by whom, from where, and how much of it. */
#ifndef MW_USAGE_H
#define MW_USAGE_H

#include "analysis/profile.h"

#define MW_PAGE_BYTES 4096

/* A worker is a slot in a process, so threads that are made anew for each phase stay the same workers. */
struct mw_workers {
    uint32_t *of_thread;
    uint32_t count;
};

/* A sample, ready to be sorted. */
struct mw_point {
    uint64_t key;   /* whatever the points were last sorted by */
    uint64_t place; /* its address, made distinct between processes that do not share the memory */
    const struct mw_access *access;
    const struct mw_thread *thread;
    uint32_t worker;
};

/* Shares are of `points`; those that concern pages are of the points whose page's node is known. */
struct mw_usage {
    GArray *points;     /* without set-up, wrap-up, other work that only the first user does, and echoes */
    GArray *concurrent; /* without set-up and wrap-up */
    uint64_t allocations;
    double weight;  /* how many samples a point of `concurrent` stands for */
    double samples; /* how many all of `points` stand for */
    unsigned workers, user_nodes;
    double top_worker, top_user_node; /* the shares of the busiest worker, and of the node that asks most */
    double same_node;                 /* the chance that two points come from one node */
    double strayed;                   /* made away from the node where their worker mostly was */
    double written;                   /* in the later part of the object's use */
    const struct mw_upcoming_store
        *store;    /* one of many that code was heading for in that part, or nullptr */
    double missed; /* served from beyond the caches; negative without hardware's word */
    double hot_bytes;
    uint64_t placed;
    double remote, busiest;
    uint8_t busiest_node;
    double self_touched;           /* of the remote points: on pages that their own worker touched first */
    const struct mw_access *touch; /* a remote access with the commonest first touch, or nullptr */
};

void mw_workers_init(struct mw_workers *workers, const struct mw_trace *trace);

/* The object must have samples. */
void mw_usage_init(struct mw_usage *usage, const struct mw_profile *profile, const struct mw_workers *workers,
                   const struct mw_object *object);
void mw_usage_clear(struct mw_usage *usage);

static inline struct mw_point *mw_point_at(const GArray *points, size_t index)
{
    return (struct mw_point *)points->data + index;
}

/* By key. Points with equal keys end up in an order that has nothing to do with their thread or address. */
void mw_points_sort(GArray *points);

/* How many points from `first` on have its key, but for the lowest `shift` bits. */
guint mw_points_run(const GArray *points, guint first, unsigned shift);

/* Whether their threads were alive together. Memory can pass from one phase's thread to another worker's. */
bool mw_points_coexist(const struct mw_point *a, const struct mw_point *b);

/* Whether the sample shows that its own bytes are written. */
bool mw_access_writes(const struct mw_access *access);

#endif
