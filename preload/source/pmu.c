/* The files are described in Documentation/ABI/testing/sysfs-bus-event_source-devices-{format,events}. */
#include "source/pmu.h"

#include "os/sys.h"
#include "os/text.h"

#include <string.h>

#define FILE_BYTES 256

const char *const mw_pmu_core_names[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower", nullptr };

static bool read_file(const struct mw_pmu_event *event, const char *folder, const char *name,
                      char content[FILE_BYTES])
{
    MW_TEXT(path, sizeof(MW_PMU_FOLDER) + 3 * MW_PMU_WORD_BYTES);
    mw_text_add(&path, MW_PMU_FOLDER "/%s/%s%s", event->pmu, folder, name);
    return mw_sys_read_text(path.chars, content, FILE_BYTES) >= 0;
}

int mw_pmu_begin(struct mw_pmu_event *event, const char *pmu)
{
    char content[FILE_BYTES];
    const char *at = content;
    uint64_t type;
    *event = (struct mw_pmu_event){ .type = 0 };
    memcpy(event->pmu, pmu, strnlen(pmu, sizeof(event->pmu) - 1));
    if (!read_file(event, "", "type", content) || !mw_text_number(&at, &type))
        return -ENOENT;
    event->type = (uint32_t)type;
    return 0;
}

bool mw_pmu_has(const struct mw_pmu_event *event, const char *file)
{
    char content[FILE_BYTES];
    return read_file(event, "", file, content);
}

bool mw_pmu_is_named(const struct mw_pmu_event *event, const char *name)
{
    char content[FILE_BYTES];
    return read_file(event, "caps/", "pmu_name", content) && !strcmp(content, name);
}

bool mw_pmu_word(const char **text, char word[MW_PMU_WORD_BYTES])
{
    size_t length = 0;
    for (; length < MW_PMU_WORD_BYTES; length++) {
        char c = (*text)[length];
        if (c >= 'A' && c <= 'Z')
            c = (char)(c - 'A' + 'a');
        if (!(c >= 'a' && c <= 'z') &&
            !(length && ((c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.')))
            break;
        word[length] = c;
    }
    if (!length || length == MW_PMU_WORD_BYTES)
        return false;
    word[length] = '\0';
    *text += length;
    return true;
}

static uint64_t *config_named(struct mw_pmu_event *event, const char *word)
{
    static const char *const names[] = { "config", "config1", "config2" };
    for (size_t i = 0; i < MW_COUNT(names); i++)
        if (!strcmp(word, names[i]))
            return &event->config[i];
    return nullptr;
}

/* `ranges` is a list such as "8-15,40-47" or "19", which takes the value's bits from the lowest up. */
static int spread(uint64_t *config, const char *ranges, uint64_t value)
{
    do {
        uint64_t low, high;
        if (!mw_text_number(&ranges, &low))
            return -EINVAL;
        high = low;
        if (*ranges == '-') {
            ranges++;
            mw_text_number(&ranges, &high);
        }
        if (high > 63)
            return -EINVAL;
        for (uint64_t bit = low; bit <= high; bit++, value >>= 1)
            *config = (*config & ~(1ull << bit)) | (value & 1) << bit;
    } while (*ranges++ == ',');
    return value ? -ERANGE : 0;
}

int mw_pmu_set(struct mw_pmu_event *event, const char *field, uint64_t value)
{
    char format[FILE_BYTES], word[MW_PMU_WORD_BYTES];
    const char *at = format;
    uint64_t *config = config_named(event, field);
    if (config) {
        *config = value;
        return 0;
    }
    if (!read_file(event, "format/", field, format))
        return -ENOENT;
    config = mw_pmu_word(&at, word) && *at == ':' ? config_named(event, word) : nullptr;
    return config ? spread(config, at + 1, value) : -EINVAL;
}

int mw_pmu_set_listed(struct mw_pmu_event *event, const char *name)
{
    char terms[FILE_BYTES], field[MW_PMU_WORD_BYTES];
    const char *at = terms;
    if (!read_file(event, "events/", name, terms))
        return -ENOENT;
    do {
        uint64_t value = 1;
        if (!mw_pmu_word(&at, field))
            return -EINVAL;
        if (*at == '=') {
            at++;
            if (!mw_text_number(&at, &value))
                return -EINVAL;
        }
        if (mw_pmu_set(event, field, value))
            return -EINVAL;
    } while (*at++ == ',');
    return 0;
}
