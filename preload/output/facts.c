/* The host's topology and memory settings, copied as the kernel words them and interpreted offline. */
#include "os/sys.h"
#include "os/text.h"
#include "output/journal.h"

#define NODES "/sys/devices/system/node"

static void add_fact(const char *path)
{
    struct mw_fact_record record = {};
    MW_TEXT(text, MW_MAX_TEXT_BYTES);
    mw_text_add(&text, "%s\n", path);
    if (mw_sys_read_text(path, text.chars + text.length, text.room - text.length) >= 0)
        MW_JOURNAL_ADD(MW_RECORD_FACT, record, text.chars);
}

static void add_node(const char *name, void *)
{
    static const char *const files[] = { "cpulist", "distance" };
    for (size_t i = 0; i < MW_COUNT(files) && !strncmp(name, "node", 4); i++) {
        MW_TEXT(path, 128);
        mw_text_add(&path, NODES "/%s/%s", name, files[i]);
        add_fact(path.chars);
    }
}

void mw_journal_add_facts(void)
{
    static const char *const paths[] = {
        "/sys/devices/system/node/online",
        "/sys/devices/system/node/has_memory",
        "/sys/devices/system/cpu/cpu0/cache/index2/size",
        "/sys/devices/system/cpu/cpu0/cache/index3/size",
        "/sys/kernel/mm/transparent_hugepage/enabled",
        "/proc/sys/kernel/numa_balancing",
        "/proc/sys/kernel/perf_event_paranoid",
    };
    for (size_t i = 0; i < MW_COUNT(paths); i++)
        add_fact(paths[i]);
    mw_sys_list_folder(NODES, add_node, nullptr);
}
