#include "runtime/environment.h"

#include "os/memory.h"
#include "os/sys.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define MOST_QUEUED 8
#define PRELOAD_BYTES (4 * PATH_MAX)

static struct mw_arena arena;
static char *queued[MOST_QUEUED];
static size_t queued_count;

static const char *value_if_named(const char *entry, const char *name, size_t length)
{
    return !strncmp(entry, name, length) && entry[length] == '=' ? entry + length + 1 : nullptr;
}

const char *mw_environment_find(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++) {
        const char *value = value_if_named(*environment, name, length);
        if (value)
            return *value ? value : nullptr;
    }
    return nullptr;
}

const char *mw_environment_get(const char *name)
{
    return mw_environment_find(environ, name);
}

char *mw_environment_set(const char *name, const char *value)
{
    const char *present = mw_environment_get(name);
    if (present && !strcmp(present, value))
        return (char *)present;
    size_t bytes = strlen(name) + strlen(value) + 2;
    struct mw_text entry = { mw_arena_take(&arena, bytes), bytes, 0 };
    if (!entry.chars || queued_count == MOST_QUEUED)
        return nullptr;
    mw_text_add(&entry, "%s=%s", name, value);
    queued[queued_count++] = entry.chars;
    return entry.chars + strlen(name) + 1;
}

void mw_add_absolute_path(struct mw_text *text, const char *path, size_t length)
{
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && mw_syscall(SYS_getcwd, folder, sizeof(folder)) > 0)
        mw_text_add(text, "%s/", strcmp(folder, "/") ? folder : "");
    mw_text_add(text, "%.*s", (int)length, path);
}

void mw_environment_anchor_preload(void)
{
    const char *rest = mw_environment_get("LD_PRELOAD");
    MW_TEXT(list, PRELOAD_BYTES);
    while (rest && *rest) {
        size_t length = strcspn(rest, ": "), before = list.length;
        if (memchr(rest, '/', length) && rest[0] != '$')
            mw_add_absolute_path(&list, rest, length);
        else
            mw_text_add(&list, "%.*s", (int)length, rest);
        if (strpbrk(list.chars + before, ": ")) /* the loader would split the working folder's name */
            return;
        mw_text_add(&list, "%.*s", 1, rest + length);
        rest += length + (rest[length] != '\0');
    }
    if (list.length && list.length + 1 < list.room)
        mw_environment_set("LD_PRELOAD", list.chars);
}

static bool is_queued(const char *entry)
{
    for (size_t i = 0; i < queued_count; i++)
        if (value_if_named(entry, queued[i], strcspn(queued[i], "=")))
            return true;
    return false;
}

/* Some runtimes look for the auxiliary vector where the kernel put it: straight after the environment. */
static size_t auxiliary_words(char **after_environment)
{
    const unsigned long *words = (const unsigned long *)after_environment;
    size_t count = 0;
    if (getauxval(AT_RANDOM) - (uintptr_t)words > MW_PAGE_BYTES)
        return 0;
    while (words[count] != AT_NULL)
        count += 2;
    return count;
}

void mw_environment_publish(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    size_t extra = environ ? auxiliary_words(environ + count + 1) : 0;
    char **entries =
        queued_count ? mw_arena_take(&arena, (queued_count + count + extra + 3) * sizeof(*entries)) : nullptr;
    if (!entries)
        return;
    /* Ours go first: old code for setting a process's title takes the last entry for the end of its space. */
    char **end = mempcpy(entries, queued, queued_count * sizeof(*entries));
    for (size_t i = 0; i < count; i++)
        if (!is_queued(environ[i]))
            *end++ = environ[i];
    if (extra)
        memcpy(end + 1, environ + count + 1, extra * sizeof(*entries));
    environ = entries;
}
