/*
 * What a recording holds. mw_codec.h says how records become bytes.
 *
 *   DIR/<run>/<host>/<pid>-<key>.mw        one per process image; <key> is 16 hex digits
 *   DIR/<run>/<host>/<pid>-<key>-t<n>.mw   one per live thread; a later thread appends to a finished one's
 *
 * Every record is a list of 64-bit fields and an optional text. A format version may gain kinds, and
 * fields at the end of a record; anything else needs a new MW_FORMAT_VERSION.
 * Times are CLOCK_MONOTONIC, so they compare across the processes of one host only. The process file is
 * written after the thread files, so a reader must expect a sample whose site or module it has not got.
 */
#ifndef MW_FORMAT_H
#define MW_FORMAT_H

#include <stdint.h>

#define MW_FORMAT_MAGIC "MEMWATCH"
#define MW_FORMAT_VERSION 1
#define MW_FILE_SUFFIX ".mw"
#define MW_MAX_DEPTH 48
#define MW_NODE_MASK_WORDS 16

enum mw_record_kind {
    /* In the process file. */
    MW_RECORD_PROCESS = 1,
    MW_RECORD_FACT,
    MW_RECORD_EVENT,
    MW_RECORD_MODULE,
    MW_RECORD_UNLOAD,
    MW_RECORD_SITE,
    MW_RECORD_SITE_TOTAL,
    MW_RECORD_MAPPING,
    MW_RECORD_NOTE,
    MW_RECORD_MARK,
    MW_RECORD_END,
    /* In a thread file, where each record belongs to the THREAD record before it. */
    MW_RECORD_THREAD,
    MW_RECORD_THREAD_END,
    MW_RECORD_AFFINITY,
    MW_RECORD_POLICY,
    MW_RECORD_SAMPLE,
    MW_RECORD_TOUCH,
    MW_RECORD_LOSS,
    MW_RECORD_COUNTER,
    MW_RECORD_KINDS
};

enum mw_source_id {
    MW_SOURCE_NONE,
    MW_SOURCE_PEBS,
    MW_SOURCE_IBS,
    MW_SOURCE_TIMER,
    MW_SOURCE_SIGNAL,
    MW_SOURCE_IDS
};

#define MW_SOURCE_NAMES "none", "pebs", "ibs", "timer", "signal"

enum {
    MW_PROCESS_PAGE_NODES = 1,     /* several nodes, and the kernel says which one holds a page */
    MW_PROCESS_TOUCHES = 2,        /* page faults are recorded */
    MW_PROCESS_KERNEL_TOUCHES = 4, /* those inside system calls too */
    MW_PROCESS_IMPORTED = 8,       /* made from another tool's file: no allocations were seen */
};

/* First in the process file. Text: the path of the executable. */
struct mw_process_record {
    uint64_t key;        /* unique to this image; exec keeps the pid and changes the key */
    uint64_t parent_key; /* the image it was forked from, whose pages and blocks it inherits; else 0 */
    uint64_t pid, parent_pid;
    uint64_t time_ns, unix_time_ns; /* one moment, on both clocks */
    uint64_t rank_plus_1;           /* MPI rank; 0 outside a job */
    uint64_t source;                /* enum mw_source_id */
    uint64_t period_ns;             /* CPU time that one timer or signal sample stands for; else 0 */
    uint64_t flags;
    uint64_t page_bytes;
    uint64_t cpus_allowed; /* at start */
};

/*
 * A file that describes the host. Text: its path, a newline, its content. Forked images repeat none.
 * Under /sys/devices/system: node/{online,has_memory}, node/nodeN/{cpulist,distance} and
 * cpu/cpu0/cache/index{2,3}/size. Also /sys/kernel/mm/transparent_hugepage/enabled and
 * /proc/sys/kernel/{numa_balancing,perf_event_paranoid}. A file that is absent has no record.
 */
struct mw_fact_record {
    uint64_t time_ns;
};

/* A hardware event that samples refer to. Text: its name. Period 0: samples cannot be scaled by it. */
struct mw_event_record {
    uint64_t index, period, latency_threshold;
};

/*
 * A loaded ELF file. Text: its build id or mw_digest.h's, in hex (maybe empty), a space, its path. The time
 * is when it was noticed, which can follow its first use: an address belongs to the first module that covers
 * it and had not been unloaded by then.
 */
struct mw_module_record {
    uint64_t time_ns, start, end, bias, file_bytes, file_mtime_ns;
};

struct mw_unload_record {
    uint64_t time_ns, start;
};

enum mw_site_kind {
    MW_SITE_HEAP,
    MW_SITE_MMAP,      /* private anonymous mapping */
    MW_SITE_SHARED,    /* shared anonymous, System V or memory-file mapping; text: the file, if any */
    MW_SITE_FILE,      /* text: the file */
    MW_SITE_STACK,     /* frames: the thread's start routine (not a return address); none for main */
    MW_SITE_TLS,       /* static thread-local storage */
    MW_SITE_POOL,      /* a block reported through memwatch.h */
    MW_SITE_ALLOCATOR, /* what malloc and free touch themselves, and arenas that they map; no frames */
    MW_SITE_KINDS
};

enum {
    MW_SITE_CUT = 1,   /* the path ends before the thread's first frame */
    MW_SITE_NAMED = 2, /* the text is a name given through memwatch.h */
};

/* An allocation call path. Ids start at 1 and are private to the image. */
struct mw_site_record {
    uint64_t id, kind, flags, time_ns, depth;
    uint64_t frames[MW_MAX_DEPTH]; /* return addresses, innermost first */
};

/* What this image has allocated at a site so far; the last record counts. */
struct mw_site_total_record {
    uint64_t id, allocations, bytes;
};

/*
 * From time_ns, this range shows a shared segment, starting `offset` bytes into it. Segment numbers agree
 * across the processes of a host. Segment 0 ends the range. Forked images repeat those they inherit.
 */
struct mw_mapping_record {
    uint64_t time_ns, start, bytes, offset, segment, site;
};

enum mw_note_level {
    MW_NOTE_INFO,
    MW_NOTE_WARNING,    /* the results are weaker than they could be */
    MW_NOTE_INCOMPLETE, /* recording stopped, or part of the run is missing */
};

/* Text: a message for the report, with cause and remedy. */
struct mw_note_record {
    uint64_t time_ns, level;
};

enum mw_mark_kind {
    MW_MARK_PHASE, /* text: the name of the phase that starts */
    MW_MARK_PAUSE, /* no samples are written until MW_MARK_RESUME; touches are */
    MW_MARK_RESUME,
};

struct mw_mark_record {
    uint64_t time_ns, kind;
};

enum mw_end_kind {
    MW_END_EXIT,
    MW_END_EXEC,
    MW_END_WITHDRAWN, /* the exec failed and the image goes on */
};

/* An image is complete when its last END record is an exit or an exec. */
struct mw_end_record {
    uint64_t time_ns, kind;
    uint64_t threads_unseen;    /* the most threads at one time that never entered a wrapper */
    uint64_t thread_file_bytes; /* the size of all its thread files, so that a cut or lost one shows */
};

enum {
    MW_THREAD_UNSAMPLED = 1,
    MW_THREAD_NO_TOUCHES = 2,
    MW_THREAD_ADOPTED = 4, /* first seen in a wrapper, after it had started */
};

struct mw_thread_record {
    uint64_t time_ns;
    uint64_t serial; /* order of creation in the image; the first thread is 0 */
    uint64_t slot;   /* the lowest one free at creation; a slot frees at join, or at exit if detached */
    uint64_t tid, start_routine, flags;
};

/* Text: the thread's name. Threads that outlive the image have none. */
struct mw_thread_end_record {
    uint64_t time_ns, cpu_time_ns;
};

/* The CPUs that the thread may use, for the samples and touches that follow in the file. */
struct mw_affinity_record {
    uint64_t time_ns, cpus, first_cpu;
};

/*
 * A memory policy that the kernel accepted: for a range (mbind), or with bytes 0 for the thread
 * (set_mempolicy, or inherited). mode and flags are the kernel's MPOL_* and MPOL_MF_* values.
 */
struct mw_policy_record {
    uint64_t time_ns, start, bytes, mode, flags;
    uint64_t nodes[MW_NODE_MASK_WORDS];
};

enum {
    MW_SAMPLE_LOAD = 1,
    MW_SAMPLE_STORE = 2,   /* with LOAD for a read-modify-write */
    MW_SAMPLE_FORWARD = 4, /* stands in for the access that the thread was waiting for: most often the next */
    MW_SAMPLE_REPLAYED = 8,  /* that instruction's access, this or the next, found by reading memory later */
    MW_SAMPLE_ATOMIC = 0x10, /* a locked instruction */
    MW_SAMPLE_IP_AFTER = 0x20, /* ip is the instruction after the access: name ip - 1 */
    MW_SAMPLE_LATE = 0x40,     /* the owner had gone: with site 0 it is lost; either way distrust the node */
    MW_SAMPLE_HARDWARE = 0x80, /* latency, data_src and event are filled in */
    MW_SAMPLE_WIDTH_SHIFT = 8, /* 3 bits: 0 unknown, else the access is 1 << (n - 1) bytes */
    MW_SAMPLE_THEN_STORED = 0x800,       /* a load, and the next few instructions store to its address */
    MW_SAMPLE_LINE_STORED = 0x1000,      /* or to some place within a cache line of it */
    MW_SAMPLE_IN_LOOP = 0x2000,          /* the innermost loop around a timer sample has a counter */
    MW_SAMPLE_LOOP_BEGUN_AGAIN = 0x4000, /* since the thread's last sample in it; not always noticed */
    MW_SAMPLE_UNRESOLVED = 0x8000,       /* ip is an access whose address could not be found */
};

struct mw_sample_record {
    uint64_t time_ns;
    uint64_t ip;      /* the accessing instruction where there is an address */
    uint64_t address; /* 0: none */
    uint64_t offset;  /* into the block, file or segment */
    uint64_t site;    /* 0: no block or mapping owns it; it may be a module's global */
    uint64_t flags;
    uint64_t block_bytes; /* small blocks are rounded up to 8 */
    uint64_t born_us;     /* the block's birth on the same clock, to a microsecond; 0 up to 4 KiB */
    uint64_t cpu;
    uint64_t node_plus_1; /* the page's node; 0: not asked, or no answer */
    uint64_t caller;      /* the word on top of the stack, if it points into another module's code */
    uint64_t latency, data_src, event;
    /* With MW_SAMPLE_IN_LOOP. The first two are signed. */
    uint64_t into_loop;       /* ip, less the start of the loop */
    uint64_t turns;           /* how far its counter has moved since the thread's last sample in it */
    uint64_t accesses_a_turn; /* like the sampled one, which unrolling multiplies; 0 if that is not known */
    /* A store that the code was heading for, if any was looked for and found. */
    uint64_t store_address, store_site;
    uint64_t to_store; /* its instruction, less ip; signed */
};

/* It is looked for in one timer or signal sample in so many. */
#define MW_SAMPLES_A_STORE 8

enum mw_touch_kind {
    MW_TOUCH_FAULT,      /* minor faults, in rising address order */
    MW_TOUCH_FAULT_DOWN, /* the same, falling */
    MW_TOUCH_POPULATED,  /* MAP_POPULATE: certain, though no fault was seen; ip is a return address */
    MW_TOUCH_READ_INTO,  /* read(2) or its kin wrote here, maybe first; ip is a return address */
    MW_TOUCH_MOVED,      /* mremap or realloc moved the pages here from the address in `caller` */
};

/* A run of adjacent pages that one instruction touched. ip is 0 for a fault inside a system call. */
struct mw_touch_record {
    uint64_t time_ns, duration_ns; /* from the first fault to the last */
    uint64_t start, bytes;
    uint64_t ip, caller; /* as in a sample */
    uint64_t cpu, kind;
    uint64_t page_bytes; /* 0 where the kernel does not say */
};

enum mw_loss_kind {
    MW_LOSS_SAMPLES,   /* the ring was full */
    MW_LOSS_TOUCHES,   /* likewise; in the file it lies between the touches on either side of the gap */
    MW_LOSS_COLLIDED,  /* two hardware events fired together */
    MW_LOSS_THROTTLED, /* counts pauses, not samples */
    MW_LOSS_OWN,       /* samples in memwatch's own code: left out, not lost */
    MW_LOSS_KINDS
};

/* A count of 0 stands for "some": the ring filled and the kernel never said by how much. */
struct mw_loss_record {
    uint64_t time_ns, kind, count;
};

enum mw_counter_kind {
    MW_COUNTER_LOCAL_DRAM,
    MW_COUNTER_REMOTE_DRAM,
};

/* A thread's hardware total so far; the last record of a kind counts. Text: the event's name. */
struct mw_counter_record {
    uint64_t time_ns, kind, value, enabled_ns, running_ns;
};

#endif
