/* The limits and names of a plan file, which `memwatch plan` writes and the preload reads. See docs/plans.md.
 */
#ifndef MW_PLAN_H
#define MW_PLAN_H

#define MW_PLAN_MAGIC "memwatch-plan"
#define MW_PLAN_VERSION 1

#define MW_PLAN_FILE_BYTES (1u << 20)
#define MW_PLAN_MODULES 64
#define MW_PLAN_OBJECTS 255
#define MW_PLAN_PATHS 1024
#define MW_PLAN_SLOTS 4096
#define MW_PLAN_OBJECT_PARTS 256
/* Smaller blocks are never placed, so that allocating them need not look at the plan. */
#define MW_PLAN_LEAST_BYTES (128u << 10)
/* Each range with a policy is a mapping to the kernel, which allows a process 65,530 by default. */
#define MW_PLAN_RANGES 16384

/* A module's name is its file's, with an underscore for each other character. */
static inline bool mw_plan_name_allows(char c)
{
    return c > ' ' && c < 0x7f && c != '#' && c != ',';
}

#endif
