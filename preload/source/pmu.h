/* Encodes events from what the kernel says of its PMUs in sysfs, so that no table of CPU models is needed. */
#ifndef MW_SOURCE_PMU_H
#define MW_SOURCE_PMU_H

#include <stdint.h>

#define MW_PMU_FOLDER "/sys/bus/event_source/devices"
#define MW_PMU_WORD_BYTES 48

struct mw_pmu_event {
    char pmu[MW_PMU_WORD_BYTES];
    uint32_t type;
    uint64_t config[3];
};

/* The PMUs of Intel's cores: "cpu", or on a hybrid part one for each kind of core. Ends with nullptr. */
extern const char *const mw_pmu_core_names[];

/* Starts an event of that PMU with every field 0. -ENOENT if there is no such PMU. */
int mw_pmu_begin(struct mw_pmu_event *event, const char *pmu);

/* Whether the event's PMU has a file such as "format/swfilt". */
bool mw_pmu_has(const struct mw_pmu_event *event, const char *file);
/* Whether caps/pmu_name is that word. */
bool mw_pmu_is_named(const struct mw_pmu_event *event, const char *name);

/* Sets a field listed in format/, or config, config1 or config2. -ENOENT: no such field; -ERANGE: too big. */
int mw_pmu_set(struct mw_pmu_event *event, const char *field, uint64_t value);
/* Sets the fields of an event listed in events/. -ENOENT if it is not listed. */
int mw_pmu_set_listed(struct mw_pmu_event *event, const char *name);

/* Copies, in lower case, the PMU, event or field name at *text and moves past it. False if there is none. */
bool mw_pmu_word(const char **text, char word[MW_PMU_WORD_BYTES]);

#endif
