/*
 * A recording in memory: everything but its samples, which are streamed from the files on demand.
 * Nothing here is named or judged yet. All texts are printable UTF-8, except the paths of modules.
 */
#ifndef MW_TRACE_H
#define MW_TRACE_H

#include "mw_format.h"
#include "trace/spans.h"

#include <glib.h>

#define MW_MAX_CPUS 8192
#define MW_UNPINNED (-1)
#define MW_MAX_EVENTS 8

/* One machine in one run. Times compare only within it. */
struct mw_host {
    const char *name;
    unsigned index, run;
    GHashTable *facts;     /* path to content */
    GPtrArray *images;     /* in order of start */
    uint64_t origin_ns;    /* the start of the run, on this host's clock */
    GArray *pins;          /* struct mw_seat: each time that a thread was pinned to one CPU */
    bool had_several_cpus; /* in some thread's affinity mask */
};

struct mw_module {
    struct mw_module_record record;
    const char *path, *build_id;
    uint64_t unloaded_ns;
    unsigned index; /* across the trace */
};

struct mw_site {
    const struct mw_image *image;
    unsigned index; /* across the trace */
    enum mw_site_kind kind;
    uint64_t flags, time_ns, allocations, bytes;
    const char *text; /* or nullptr */
    unsigned depth;
    uint64_t frames[];
};

struct mw_mark {
    uint64_t time_ns;
    const char *phase;
};

struct mw_event {
    const char *name; /* nullptr: no such event */
    uint64_t period, latency_threshold;
};

/* A process from its start, fork or exec to its exit or next exec. */
struct mw_image {
    struct mw_process_record record;
    unsigned index;
    struct mw_host *host;
    const struct mw_image *parent; /* the image that it was forked from, or nullptr */
    const char *program;
    uint64_t end_ns; /* the last sign of life */
    bool ended;
    struct mw_end_record end;
    struct mw_event events[MW_MAX_EVENTS];
    GPtrArray *modules;
    struct mw_spans *module_spans;
    GHashTable *sites;    /* see mw_image_site */
    GHashTable *threads;  /* by serial */
    GArray *mappings;     /* struct mw_mapping_record */
    GArray *policies;     /* struct mw_policy_record, those for ranges */
    GArray *touches;      /* struct mw_touch */
    GArray *touch_losses; /* uint64_t, in order: the times at which threads began to lose faults */
    GArray *phases;       /* struct mw_mark */
    GArray *files;        /* struct mw_thread_file */
    const struct mw_thread *first_thread;
    struct mw_affinity_record first_affinity;
    bool sets_affinity; /* its threads did not all have the same CPUs throughout */
};

struct mw_thread_file {
    const char *path;
    uint64_t bytes;
};

struct mw_counter {
    const char *name; /* nullptr: not counted */
    double value;     /* scaled up for the time that it was not scheduled */
};

struct mw_thread {
    struct mw_thread_record record;
    unsigned index; /* across the trace */
    struct mw_image *image;
    const char *name;     /* or nullptr */
    uint64_t cpu_time_ns; /* 0: not known */
    uint64_t end_ns;      /* 0: it outlived its image */
    GArray *policies;     /* struct mw_policy_record, its own; or nullptr */
    struct mw_counter counters[MW_COUNTER_REMOTE_DRAM + 1];
};

/* Where a thread was when it did something. */
struct mw_seat {
    const struct mw_thread *thread;
    int cpu, pinned_cpu;
};

/* Beyond enum mw_touch_kind: the pages between the two runs on either side of lost faults. */
#define MW_TOUCH_GAP 100

struct mw_touch {
    uint64_t time_ns, end_ns, start, bytes, ip, caller;
    struct mw_seat seat;
    uint32_t kind, page_bytes;
};

struct mw_note {
    enum mw_note_level level;
    const char *text;
};

struct mw_trace {
    GPtrArray *run_names;
    unsigned runs_available;
    GPtrArray *hosts, *images, *threads, *sites;
    GArray *site_samples; /* uint64_t by site; apart from the sites, so that counting stays in cache */
    unsigned module_count;
    GArray *notes; /* struct mw_note, each text once */
    uint64_t samples, unix_time_ns;
    uint64_t losses[MW_LOSS_KINDS];
    bool uncounted_losses; /* some are missing from `losses` */
    bool has_unloads;
    bool complete;
    GStringChunk *texts;
};

/* `run` is as for mw_folder_runs. A damaged recording opens with what is sound, and is not `complete`. */
struct mw_trace *mw_trace_open(const char *dir, const char *run, GError **error);
void mw_trace_close(struct mw_trace *trace);

typedef void mw_sample_visitor(const struct mw_seat *seat, const struct mw_sample_record *sample,
                               void *context);

/* Visits the samples a thread at a time. */
void mw_trace_each_sample(const struct mw_trace *trace, mw_sample_visitor *visit, void *context);

/* Adds a note for the report, unless it is there already. */
void mw_trace_note(struct mw_trace *trace, enum mw_note_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The site's place in trace->sites, or -1. */
static inline int mw_image_site(const struct mw_image *image, uint64_t id)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(image->sites, GSIZE_TO_POINTER(id))) - 1;
}

/* These look in the images that this one was forked from too, and return nullptr for what is not there. */
const struct mw_module *mw_image_module(const struct mw_image *image, uint64_t address, uint64_t time_ns);
const char *mw_image_phase(const struct mw_image *image, uint64_t time_ns);

/* Time since the run began. */
static inline uint64_t mw_host_elapsed_ns(const struct mw_host *host, uint64_t time_ns)
{
    return (int64_t)(time_ns - host->origin_ns) > 0 ? time_ns - host->origin_ns : 0;
}

#endif
