/* Makes up small recordings, for tests of what the postprocessor concludes from them. */
#ifndef RECORDING_H
#define RECORDING_H

#include "report/document.h"
#include "trace/writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define PAGE UINT64_C(4096)
#define BLOCK UINT64_C(0x10000000)
#define MS UINT64_C(1000000)
#define NODE_DIR "/sys/devices/system/node/"

static struct {
    char *dir;
    struct mw_writer *process, *threads;
    uint64_t end_ns;
    struct mw_profile *profile;
} made;

#define IN_PROCESS(KIND, type, text, ...)                                                                    \
    MW_WRITE(made.process, MW_RECORD_##KIND, (&(struct mw_##type##_record){ __VA_ARGS__ }), text)
#define IN_THREAD(KIND, type, ...)                                                                           \
    MW_WRITE(made.threads, MW_RECORD_##KIND, (&(struct mw_##type##_record){ __VA_ARGS__ }), nullptr)
#define BEGIN_IMAGE(...) begin_image((struct mw_process_record){ __VA_ARGS__ })

static inline void end_image(void)
{
    uint64_t bytes = 0;
    if (!made.process)
        return;
    assert_int_equal(mw_writer_close(made.threads, &bytes), 0);
    IN_PROCESS(END, end, nullptr, .time_ns = made.end_ns, .thread_file_bytes = bytes);
    assert_int_equal(mw_writer_close(made.process, nullptr), 0);
    made.process = nullptr;
}

/* Starts an image with one heap site, number 1, and its first thread. It ends at made.end_ns. */
static inline void begin_image(struct mw_process_record process)
{
    end_image();
    g_autofree char *host = g_build_filename(made.dir, "run", "host", nullptr);
    process.pid = process.pid ? process.pid : process.key;
    process.source = process.source ? process.source : MW_SOURCE_TIMER;
    process.unix_time_ns = process.time_ns;
    assert_int_equal(mw_writer_open(host, process.pid, process.key, -1, &made.process), 0);
    assert_int_equal(mw_writer_open(host, process.pid, process.key, 0, &made.threads), 0);
    MW_WRITE(made.process, MW_RECORD_PROCESS, &process, "/opt/app");
    IN_PROCESS(SITE, site, nullptr, .id = 1, .kind = MW_SITE_HEAP);
    IN_THREAD(THREAD, thread, .tid = process.pid);
    made.end_ns = 1000 * MS;
}

static inline void fact(const char *path, const char *content)
{
    g_autofree char *text = g_strjoin("\n", path, content, nullptr);
    IN_PROCESS(FACT, fact, text, 0);
}

static inline void thread(uint64_t slot)
{
    IN_THREAD(THREAD, thread, .serial = slot, .slot = slot, .tid = 100 + slot);
}

static inline void fault(uint64_t time_ms, uint64_t page, uint64_t pages)
{
    IN_THREAD(TOUCH, touch, .time_ns = time_ms * MS, .start = BLOCK + page * PAGE, .bytes = pages * PAGE,
              .ip = 1);
}

/* A sample on a page of the 4 MiB block at BLOCK. More fields may follow. */
#define SAMPLE(time_ms, page, ...)                                                                           \
    IN_THREAD(SAMPLE, sample, .time_ns = (time_ms) * MS, .address = BLOCK + (page) * PAGE,                   \
              .offset = (page) * PAGE, .block_bytes = 1024 * PAGE, .site = 1, __VA_ARGS__)

static inline const struct mw_profile *analyse(struct mw_profile_options options)
{
    end_image();
    mw_profile_close(made.profile);
    made.profile = mw_profile_open(made.dir, &options, nullptr);
    assert_non_null(made.profile);
    return made.profile;
}

static inline int make_folder(void **)
{
    made.dir = g_dir_make_tmp("memwatch-test-XXXXXX", nullptr);
    return !made.dir;
}

static inline int remove_folder(void **)
{
    end_image();
    mw_profile_close(made.profile);
    made.profile = nullptr;
    g_autofree char *dir = g_steal_pointer(&made.dir);
    char *command[] = { "rm", "-r", dir, nullptr };
    return !g_spawn_sync(nullptr, command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr, nullptr,
                         nullptr, nullptr);
}

#define RECORDING_TEST(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

#endif
