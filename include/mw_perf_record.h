/* Reads the body of a PERF_RECORD_SAMPLE, from a live ring or a perf.data file. Uses no heap. */
#ifndef MW_PERF_RECORD_H
#define MW_PERF_RECORD_H

#include "mw_format.h"

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* Newer than the oldest headers that we build with. */
#define MW_PERF_SAMPLE_PHYS_ADDR (1u << 19)
#define MW_PERF_SAMPLE_CGROUP (1u << 21)
#define MW_PERF_SAMPLE_DATA_PAGE_SIZE (1u << 22)
#define MW_PERF_SAMPLE_WEIGHT_STRUCT (1u << 24)
#define MW_PERF_FORMAT_LOST (1u << 4)
#define MW_PERF_BRANCH_HW_INDEX (1u << 17)
#define MW_PERF_BRANCH_COUNTERS (1u << 19)

/* The fields of perf_event_attr that shape a sample. */
struct mw_perf_layout {
    uint64_t sample_type, read_format, branch_sample_type, regs_user, regs_intr;
};

/* Fields that the layout lacks are 0. */
struct mw_perf_sample {
    uint64_t id, ip, time, address, period, weight, data_src, physical_address, page_bytes;
    uint32_t pid, tid, cpu;
    const uint64_t *counts; /* where the layout has PERF_SAMPLE_READ: as read(2) would give them */
    const uint64_t *regs;   /* the 64-bit user registers of the layout's mask, in bit order */
    uint64_t stack_top;     /* the first word of the user stack */
};

struct mw_perf_cursor {
    const uint64_t *at, *end;
    bool overrun;
};

static inline const uint64_t *mw_perf_take(struct mw_perf_cursor *cursor, uint64_t words)
{
    if (words > (uint64_t)(cursor->end - cursor->at)) {
        cursor->overrun = true;
        return nullptr;
    }
    cursor->at += words;
    return cursor->at - words;
}

static inline uint64_t mw_perf_word(struct mw_perf_cursor *cursor, uint64_t present)
{
    const uint64_t *word = present ? mw_perf_take(cursor, 1) : nullptr;
    return word ? *word : 0;
}

static inline void mw_perf_skip_lists(struct mw_perf_cursor *cursor, const struct mw_perf_layout *layout)
{
    uint64_t type = layout->sample_type, format = layout->read_format;
    if (type & PERF_SAMPLE_READ) {
        uint64_t values = format & PERF_FORMAT_GROUP ? (uint32_t)mw_perf_word(cursor, 1) : 1;
        uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
        uint64_t extras = format & (PERF_FORMAT_ID | MW_PERF_FORMAT_LOST);
        mw_perf_take(cursor, __builtin_popcountll(times) + values * (1 + __builtin_popcountll(extras)));
    }
    if (type & PERF_SAMPLE_CALLCHAIN)
        mw_perf_take(cursor, mw_perf_word(cursor, 1));
    if (type & PERF_SAMPLE_RAW) /* a 32-bit size, whose word also holds the first 4 bytes */
        mw_perf_take(cursor, ((uint64_t)(uint32_t)mw_perf_word(cursor, 1) + 3) / 8);
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t branches = (uint32_t)mw_perf_word(cursor, 1);
        mw_perf_word(cursor, layout->branch_sample_type & MW_PERF_BRANCH_HW_INDEX);
        mw_perf_take(cursor, branches * (layout->branch_sample_type & MW_PERF_BRANCH_COUNTERS ? 4 : 3));
    }
}

static inline const uint64_t *mw_perf_regs(struct mw_perf_cursor *cursor, uint64_t present, uint64_t mask)
{
    uint64_t abi = mw_perf_word(cursor, present);
    const uint64_t *regs = abi ? mw_perf_take(cursor, __builtin_popcountll(mask)) : nullptr;
    return abi == PERF_SAMPLE_REGS_ABI_64 ? regs : nullptr;
}

static inline uint64_t mw_perf_stack_top(struct mw_perf_cursor *cursor, uint64_t present)
{
    uint64_t words = mw_perf_word(cursor, present) / 8;
    const uint64_t *stack = words ? mw_perf_take(cursor, words) : nullptr;
    uint64_t bytes_filled = mw_perf_word(cursor, words);
    return stack && bytes_filled >= 8 ? *stack : 0;
}

/* `body` follows the record's header. False if it is shorter than the layout needs. */
static inline bool mw_perf_parse_sample(const struct mw_perf_layout *layout, const uint64_t *body,
                                        size_t words, struct mw_perf_sample *out)
{
    struct mw_perf_cursor cursor = { body, body + words, false };
    uint64_t type = layout->sample_type;
    out->id = mw_perf_word(&cursor, type & PERF_SAMPLE_IDENTIFIER);
    out->ip = mw_perf_word(&cursor, type & PERF_SAMPLE_IP);
    uint64_t ids = mw_perf_word(&cursor, type & PERF_SAMPLE_TID);
    out->pid = (uint32_t)ids;
    out->tid = (uint32_t)(ids >> 32);
    out->time = mw_perf_word(&cursor, type & PERF_SAMPLE_TIME);
    out->address = mw_perf_word(&cursor, type & PERF_SAMPLE_ADDR);
    out->id |= mw_perf_word(&cursor, type & PERF_SAMPLE_ID);
    mw_perf_word(&cursor, type & PERF_SAMPLE_STREAM_ID);
    out->cpu = (uint32_t)mw_perf_word(&cursor, type & PERF_SAMPLE_CPU);
    out->period = mw_perf_word(&cursor, type & PERF_SAMPLE_PERIOD);
    out->counts = type & PERF_SAMPLE_READ ? cursor.at : nullptr;
    mw_perf_skip_lists(&cursor, layout);
    out->regs = mw_perf_regs(&cursor, type & PERF_SAMPLE_REGS_USER, layout->regs_user);
    out->stack_top = mw_perf_stack_top(&cursor, type & PERF_SAMPLE_STACK_USER);
    out->weight = mw_perf_word(&cursor, type & (PERF_SAMPLE_WEIGHT | MW_PERF_SAMPLE_WEIGHT_STRUCT));
    if (type & MW_PERF_SAMPLE_WEIGHT_STRUCT)
        out->weight = (uint32_t)out->weight;
    out->data_src = mw_perf_word(&cursor, type & PERF_SAMPLE_DATA_SRC);
    mw_perf_word(&cursor, type & PERF_SAMPLE_TRANSACTION);
    mw_perf_regs(&cursor, type & PERF_SAMPLE_REGS_INTR, layout->regs_intr);
    out->physical_address = mw_perf_word(&cursor, type & MW_PERF_SAMPLE_PHYS_ADDR);
    mw_perf_word(&cursor, type & MW_PERF_SAMPLE_CGROUP);
    out->page_bytes = mw_perf_word(&cursor, type & MW_PERF_SAMPLE_DATA_PAGE_SIZE);
    return !cursor.overrun;
}

/* The MW_SAMPLE_* flags of a hardware sample; `misc` is from the record's header. */
static inline uint64_t mw_perf_access_flags(const struct mw_perf_sample *sample, unsigned misc)
{
    return MW_SAMPLE_HARDWARE | (sample->data_src & PERF_MEM_OP_LOAD ? MW_SAMPLE_LOAD : 0) |
           (sample->data_src & PERF_MEM_OP_STORE ? MW_SAMPLE_STORE : 0) |
           (sample->data_src & PERF_MEM_S(LOCK, LOCKED) ? MW_SAMPLE_ATOMIC : 0) |
           (misc & PERF_RECORD_MISC_EXACT_IP ? 0 : MW_SAMPLE_IP_AFTER);
}

/* IBS tags every kind of operation, and perf also samples the auxiliary event that leads Intel's loads. */
static inline bool mw_perf_is_access(const struct mw_perf_sample *sample)
{
    return sample->address || sample->data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE);
}

#endif
