/* Reads the text of a plan. No heap and no system calls, and any bytes at all are safe. */
#ifndef MW_PLAN_PARSE_H
#define MW_PLAN_PARSE_H

#include "mw_format.h"
#include "mw_plan.h"

#include <stddef.h>

#define MW_PLAN_NODE_IDS (64 * MW_NODE_MASK_WORDS)

/* A stretch of the plan's text. */
struct mw_word {
    const char *chars;
    int length;
};

struct mw_plan_module {
    struct mw_word name, build_id;
    unsigned line;
};

enum mw_plan_kind {
    MW_PLAN_HEAP,
    MW_PLAN_MMAP,
    MW_PLAN_GLOBAL,
};

struct mw_plan_frame {
    uint64_t offset;
    unsigned module;
};

/* A call path, innermost first; or, with one frame, a variable. */
struct mw_plan_path {
    enum mw_plan_kind kind;
    unsigned object, line, depth;
    uint64_t bytes; /* of a variable */
    struct mw_plan_frame frames[MW_MAX_DEPTH];
};

enum mw_plan_policy {
    MW_PLACE_NOTHING, /* the entry is skipped */
    MW_PLACE_INTERLEAVE,
    MW_PLACE_BIND,
    MW_PLACE_LOCAL,
    MW_PLACE_BLOCKS,
    MW_PLACE_CYCLIC,
    MW_PLACE_EACH,
};

struct mw_plan_part {
    uint32_t node, weight;
};

struct mw_plan_object {
    struct mw_word name;
    enum mw_plan_policy policy;
    unsigned line, part_count; /* no parts: all nodes */
    uint64_t turn_bytes;
    struct mw_plan_part parts[MW_PLAN_OBJECT_PARTS];
};

struct mw_plan {
    unsigned module_count, object_count, path_count;
    struct mw_plan_module modules[MW_PLAN_MODULES]; /* the first is the program */
    struct mw_plan_object objects[MW_PLAN_OBJECTS];
    struct mw_plan_path paths[MW_PLAN_PATHS];
    struct mw_plan_pin {
        uint32_t node, line; /* line 0: the slot is not pinned */
    } pins[MW_PLAN_SLOTS];
};

/* `problem` gives cause, effect and remedy. */
typedef void mw_plan_complaint(unsigned line, const char *problem);

/*
 * Fills in `plan`, which must be zero and then points into `text`. A faulty line is complained of and left
 * out, with the object that it belongs to. False if the text as a whole is of no use.
 */
bool mw_plan_parse(const char *text, size_t bytes, struct mw_plan *plan, mw_plan_complaint *complain);

/* Whatever the letter case. */
bool mw_word_is(struct mw_word word, const char *chars, size_t length);

#endif
