/* Parses the input as MEMWATCH_EVENT. What follows a NUL is the content of any sysfs file named "x". */
#include "source/event_string.h"
#include "os/sys.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static const char *fuzzed_file;

long mw_sys_read_text(const char *path, char *text, size_t room)
{
    const char *const files[][2] = {
        { "/cpu/type", "4" },
        { "/ibs_op/type", "11" },
        { "/power/type", "9" },
        { "/power/cpumask", "0" },
        { "/software/type", "1" },
        { "/format/event", "config:0-7" },
        { "/format/umask", "config:8-15,40-47" },
        { "/format/ldlat", "config1:0-15" },
        { "/format/swfilt", "config2:0" },
        { "/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
        { "/x", fuzzed_file },
    };
    assert(!strncmp(path, MW_PMU_FOLDER "/", sizeof(MW_PMU_FOLDER)) && !strstr(path, "/."));
    for (size_t i = 0; i < MW_COUNT(files); i++) {
        const char *end = strstr(path, files[i][0]);
        if (end && !strcmp(end, files[i][0]))
            return snprintf(text, room, "%.*s", (int)room - 1, files[i][1]);
    }
    return -ENOENT;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS];
    char *text = calloc(size + 2, 1);
    memcpy(text, data, size);
    fuzzed_file = text + strlen(text) + 1;
    MW_TEXT(why, 512);
    int count = mw_event_string_parse(text, events, &why);
    assert(count < 0 ? why.length > 0 : count >= 1 && count <= MW_MAX_VENDOR_EVENTS && !why.length);
    for (int i = 0; i < count; i++)
        assert(events[i].name[0] && events[i].code.type && events[i].precise <= 3);
    free(text);
    return 0;
}
