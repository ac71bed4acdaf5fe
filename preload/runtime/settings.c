#include "runtime/settings.h"

#include "mw_spelling.h"
#include "os/memory.h"
#include "os/sys.h"
#include "os/text.h"
#include "output/journal.h"
#include "runtime/environment.h"

#include <unistd.h>

#define PREFIX "MEMWATCH_"
#define SPACES " \t\r\n"

static const char *texts[MW_SETTINGS];
static uint64_t numbers[MW_SETTINGS];

const char *mw_setting_text(enum mw_setting_id id)
{
    return texts[id];
}

uint64_t mw_setting_number(enum mw_setting_id id)
{
    return numbers[id];
}

bool mw_setting_is(const char *typed, const char *word)
{
    typed += strspn(typed, SPACES);
    for (; *word; typed++, word++)
        if ((*typed >= 'A' && *typed <= 'Z' ? *typed | 0x20 : *typed) != *word)
            return false;
    return !typed[strspn(typed, SPACES)];
}

/* Returns the word's index, or -1. */
static int find_word(const char *typed, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (mw_setting_is(typed, words[i]))
            return (int)i;
    return -1;
}

static void read_switch(const struct mw_setting *setting, const char *typed, uint64_t *number)
{
    static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };
    int word = find_word(typed, words, MW_COUNT(words));
    if (word < 0)
        mw_complain("%s is \"%s\", which is neither on nor off; ignored. Use 1 or 0.", setting->env, typed);
    else
        *number = word % 2;
}

static void read_number(const struct mw_setting *setting, const char *typed, uint64_t *number)
{
    const char *rest = typed + strspn(typed, SPACES);
    uint64_t value;
    if (mw_text_number(&rest, &value) && mw_setting_is(rest, "") && value >= setting->min &&
        value <= setting->max)
        *number = value;
    else
        mw_complain("%s is \"%s\"; using %lu. Give a whole number from %lu to %lu.", setting->env, typed,
                    setting->fallback, setting->min, setting->max);
}

static void check_name(const char *entry)
{
    MW_TEXT(name, 64);
    mw_text_add(&name, "%.*s", (int)strcspn(entry, "="), entry);
    const char *closest = nullptr;
    size_t least = 4;
    for (size_t id = 0; id < MW_SETTINGS; id++) {
        if (!strcmp(name.chars, mw_settings[id].env))
            return;
        size_t distance = mw_spelling_distance(name.chars, mw_settings[id].env);
        if (distance < least) {
            least = distance;
            closest = mw_settings[id].env;
        }
    }
    if (closest)
        mw_complain("%s is not a setting; ignored. Did you mean %s?", name.chars, closest);
    else
        mw_complain("%s is not a setting; ignored. memwatch record --help lists them.", name.chars);
}

static bool check_source(void)
{
    static const char *const names[] = { "auto", MW_SOURCE_NAMES };
    const char *typed = texts[MW_SET_SOURCE];
    if (!typed || find_word(typed, names, MW_COUNT(names)) >= 0)
        return true;
    mw_say("%s is \"%s\"; not recording. Use %s.", mw_settings[MW_SET_SOURCE].env, typed,
           mw_settings[MW_SET_SOURCE].help);
    return false;
}

bool mw_settings_read(void)
{
    static struct mw_arena arena;
    for (char **entry = environ; *entry; entry++)
        if (!strncmp(*entry, PREFIX, strlen(PREFIX)))
            check_name(*entry);
    for (size_t id = 0; id < MW_SETTINGS; id++) {
        const char *typed = mw_environment_get(mw_settings[id].env);
        numbers[id] = mw_settings[id].fallback;
        if (!typed)
            continue;
        texts[id] = mw_arena_copy(&arena, typed); /* a server may write its title over the original */
        if (mw_settings[id].type == MW_TYPE_SWITCH)
            read_switch(&mw_settings[id], typed, &numbers[id]);
        else if (mw_settings[id].type == MW_TYPE_NUMBER)
            read_number(&mw_settings[id], typed, &numbers[id]);
    }
    return check_source();
}
