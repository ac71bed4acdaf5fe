#include "plan/pins.h"

#include "os/memory.h"
#include "os/text.h"
#include "plan/entries.h"

#include <string.h>

#define MOST_CPUS 8192

struct cpus {
    uint64_t words[MOST_CPUS / 64];
};

static struct cpus allowed, *of_node;
static bool has_pins, first_is_waiting;

static bool is_empty(const struct cpus *cpus)
{
    for (size_t i = 0; i < MW_COUNT(cpus->words); i++)
        if (cpus->words[i])
            return false;
    return true;
}

static void read_node(unsigned node, struct cpus *cpus)
{
    char list[8192];
    MW_TEXT(path, 64);
    mw_text_add(&path, "/sys/devices/system/node/node%u/cpulist", node);
    mw_sys_read_text(path.chars, list, sizeof(list));
    uint64_t cpu, last;
    for (const char *at = list; mw_text_number(&at, &cpu); at += *at == ',') {
        last = cpu;
        if (*at == '-') {
            at++;
            mw_text_number(&at, &last);
        }
        for (; cpu <= last && cpu < MOST_CPUS; cpu++)
            cpus->words[cpu / 64] |= allowed.words[cpu / 64] & (uint64_t)1 << cpu % 64;
    }
}

static void confine(const struct cpus *cpus)
{
    mw_syscall(SYS_sched_setaffinity, 0, sizeof(*cpus), cpus);
}

static void drop_line(unsigned line)
{
    for (unsigned slot = 0; slot < MW_PLAN_SLOTS; slot++)
        if (mw_plan->pins[slot].line == line)
            mw_plan->pins[slot].line = 0;
}

/* Runtimes size their teams by the first thread's CPUs, so it keeps them all until it makes a thread. */
void mw_pins_start(void)
{
    bool others = false;
    of_node = mw_map(MW_PLAN_NODE_IDS * sizeof(*of_node));
    mw_syscall(SYS_sched_getaffinity, 0, sizeof(allowed), &allowed);
    for (unsigned slot = 0; of_node && slot < MW_PLAN_SLOTS; slot++) {
        struct mw_plan_pin pin = mw_plan->pins[slot];
        if (!pin.line)
            continue;
        if (is_empty(&of_node[pin.node]))
            read_node(pin.node, &of_node[pin.node]);
        if (is_empty(&of_node[pin.node])) {
            mw_plan_complain(pin.line,
                             "node %u has no CPU for this process; skipping these pins. Make the plan for "
                             "this machine's nodes.",
                             pin.node);
            drop_line(pin.line);
        }
        has_pins |= mw_plan->pins[slot].line != 0;
        others |= slot > 0;
    }
    first_is_waiting = has_pins && mw_plan->pins[0].line;
    if (!others)
        mw_pins_creating();
}

void mw_pins_creating(void)
{
    if (MW_LOAD(first_is_waiting) && mw_syscall(SYS_gettid) == mw_syscall(SYS_getpid)) {
        MW_STORE(first_is_waiting, false);
        mw_pins_apply(0);
    }
}

/* The thread has its creator's CPUs, which are ours to take back unless the program chose them. */
static void undo_inherited_pin(void)
{
    struct cpus now = { { 0 } };
    mw_syscall(SYS_sched_getaffinity, 0, sizeof(now), &now);
    for (const struct mw_plan_pin *pin = mw_plan->pins; pin < mw_plan->pins + MW_PLAN_SLOTS; pin++) {
        if (pin->line && !memcmp(&now, &of_node[pin->node], sizeof(now))) {
            confine(&allowed);
            return;
        }
    }
}

void mw_pins_apply(uint64_t slot)
{
    if (!has_pins)
        return;
    if (slot < MW_PLAN_SLOTS && mw_plan->pins[slot].line)
        confine(&of_node[mw_plan->pins[slot].node]);
    else
        undo_inherited_pin();
}

void mw_pins_after_fork(void)
{
    mw_pins_apply(MW_PLAN_SLOTS);
    first_is_waiting = has_pins && mw_plan->pins[0].line;
}
