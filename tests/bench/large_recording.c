/*
 * large_recording DIR SAMPLES: writes a recording of 256 threads and 50,000 call paths, whose addresses lie
 * in this program's own code. Samples hit the paths evenly and the pages at random, so no cache helps.
 */
#include "trace/writer.h"

#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>

#define THREADS 256
#define SITES 50000
#define DEPTH 12
#define CALL_SITES 4000
#define ACCESS_SITES 8
#define PAGE UINT64_C(4096)
#define BLOCK_PAGES 64
#define RUN_PAGES 16
#define HEAP (UINT64_C(1) << 40)
#define PERIOD_NS 1000000

extern const char __executable_start[], etext[];
int main(int argc, char **argv);

static GRand *numbers;

static uint64_t below(int limit)
{
    return g_rand_int_range(numbers, 0, limit);
}

/* The build links the whole postprocessor in after this file, to have real code to name. */
static uint64_t code_address(uint64_t index)
{
    uint64_t start = (uintptr_t)main, bytes = (uintptr_t)etext - start;
    return start + index % CALL_SITES * bytes / CALL_SITES;
}

static void write_sites(struct mw_writer *writer, const char *program)
{
    struct stat status = {};
    stat(program, &status);
    uint64_t start = (uintptr_t)__executable_start;
    struct mw_module_record module = { .start = start,
                                       .end = (uintptr_t)etext,
                                       .bias = start,
                                       .file_bytes = status.st_size,
                                       .file_mtime_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) +
                                                        status.st_mtim.tv_nsec };
    g_autofree char *text = g_strconcat(" ", program, nullptr);
    MW_WRITE(writer, MW_RECORD_MODULE, &module, text);
    for (uint64_t id = 1; id <= SITES; id++) {
        struct mw_site_record site = { .id = id, .depth = DEPTH };
        for (int i = 0; i < DEPTH; i++)
            site.frames[i] = code_address(below(CALL_SITES));
        MW_WRITE(writer, MW_RECORD_SITE, &site, nullptr);
        MW_WRITE(writer, MW_RECORD_SITE_TOTAL, (&(struct mw_site_total_record){ id, 1, BLOCK_PAGES * PAGE }),
                 nullptr);
    }
}

static void write_thread(struct mw_writer *writer, uint64_t slot, uint64_t samples)
{
    MW_WRITE(writer, MW_RECORD_THREAD,
             (&(struct mw_thread_record){ .serial = slot, .slot = slot, .tid = slot + 1 }), nullptr);
    for (uint64_t run = slot; run < SITES * BLOCK_PAGES / RUN_PAGES; run += THREADS) {
        struct mw_touch_record touch = { .time_ns = run,
                                         .start = HEAP + run * RUN_PAGES * PAGE,
                                         .bytes = RUN_PAGES * PAGE,
                                         .ip = code_address(run / 4) };
        MW_WRITE(writer, MW_RECORD_TOUCH, &touch, nullptr);
    }
    for (uint64_t i = 1; i <= samples; i++) {
        uint64_t block = below(SITES), offset = below(BLOCK_PAGES * PAGE);
        struct mw_sample_record sample = { .time_ns = i * PERIOD_NS + below(5000),
                                           .ip = code_address(block + below(ACCESS_SITES) * 97),
                                           .address = HEAP + block * BLOCK_PAGES * PAGE + offset,
                                           .offset = offset,
                                           .site = block + 1,
                                           .flags = 1 + below(2),
                                           .block_bytes = BLOCK_PAGES * PAGE,
                                           .cpu = slot };
        MW_WRITE(writer, MW_RECORD_SAMPLE, &sample, nullptr);
    }
}

static int write_recording(const char *host_dir, const char *program, uint64_t samples)
{
    struct mw_process_record process = {
        .key = 1, .pid = 1, .source = MW_SOURCE_TIMER, .period_ns = PERIOD_NS, .flags = MW_PROCESS_TOUCHES
    };
    struct mw_writer *writer;
    int err = 0;
    for (int slot = 0; slot < THREADS && !err; slot++) {
        if ((err = mw_writer_open(host_dir, 1, 1, slot, &writer)))
            return err;
        write_thread(writer, slot, (samples + slot) / THREADS);
        err = mw_writer_close(writer, nullptr);
    }
    if (err || (err = mw_writer_open(host_dir, 1, 1, -1, &writer)))
        return err;
    MW_WRITE(writer, MW_RECORD_PROCESS, &process, program);
    write_sites(writer, program);
    MW_WRITE(writer, MW_RECORD_END, (&(struct mw_end_record){ 0 }), nullptr);
    return mw_writer_close(writer, nullptr);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    g_autofree char *host_dir = g_build_filename(argv[1], "run", "host", nullptr);
    g_autofree char *program = g_file_read_link("/proc/self/exe", nullptr);
    numbers = g_rand_new_with_seed(1);
    int err = write_recording(host_dir, program, g_ascii_strtoull(argv[2], nullptr, 10));
    if (err)
        fprintf(stderr, "%s: %s\n", host_dir, g_strerror(-err));
    return err != 0;
}
