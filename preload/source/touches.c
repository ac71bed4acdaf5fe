#include "source/touches.h"

#include "source/settle.h"
#include "unwind/modules.h"

#define RING_PAGES 64
#define FAULT_RECORD_BYTES 72
#define FIELDS                                                                                               \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_STACK_USER)

/* Both lose a feature when the kernel refuses it, and stay so for later threads. */
static struct mw_perf_layout layout = { .sample_type = FIELDS | MW_PERF_SAMPLE_DATA_PAGE_SIZE };
static bool in_kernel_too = true;
static bool ever_opened, refused;

static struct perf_event_attr fault_event(uint64_t period)
{
    return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                     .sample_period = period,
                                     .exclude_kernel = !in_kernel_too,
                                     .exclude_hv = 1,
                                     .use_clockid = 1,
                                     .clockid = CLOCK_MONOTONIC };
}

struct perf_event_attr mw_touches_counter(const struct mw_touches *touches, unsigned parts)
{
    return fault_event(touches->ring.data_pages * MW_PAGE_BYTES / FAULT_RECORD_BYTES / parts);
}

static int try_open(struct mw_ring *ring)
{
    struct perf_event_attr attr = fault_event(1);
    attr.sample_type = layout.sample_type;
    attr.sample_stack_user = 8;
    ring->layout = &layout;
    return mw_ring_open(ring, &attr, RING_PAGES, true);
}

int mw_touches_open(struct mw_touches *touches)
{
    for (;;) {
        int err = refused ? -EACCES : try_open(&touches->ring);
        if (err == -EACCES && in_kernel_too) {
            in_kernel_too = false;
        } else if (err == -EINVAL && layout.sample_type != FIELDS && !ever_opened) {
            layout.sample_type = FIELDS;
        } else {
            refused |= err == -EACCES || err == -EPERM || err == -ENOSYS;
            ever_opened |= !err;
            return err;
        }
    }
}

void mw_touches_close(struct mw_touches *touches)
{
    mw_ring_unmap(&touches->ring);
    memset(touches->ranges_read_into, 0, sizeof(touches->ranges_read_into));
}

uint64_t mw_touches_reach(void)
{
    return !ever_opened || refused ? 0 : MW_PROCESS_TOUCHES | (in_kernel_too ? MW_PROCESS_KERNEL_TOUCHES : 0);
}

struct reading {
    struct mw_touches *touches;
    struct mw_stream *stream;
};

static void write_runs(struct reading *reading)
{
    struct mw_touches *touches = reading->touches;
    for (struct mw_touch_record *run = touches->runs; run < touches->runs + touches->run_count; run++) {
        run->caller = mw_caller_of(run->ip, run->caller);
        if (!mw_is_own_code(run->caller))
            MW_STREAM_ADD(reading->stream, MW_RECORD_TOUCH, *run, nullptr);
    }
    touches->run_count = 0;
}

static bool extend(struct mw_touch_record *run, const struct mw_touch_record *fault)
{
    if (run->ip != fault->ip || run->cpu != fault->cpu || run->page_bytes != fault->page_bytes)
        return false;
    if (fault->start + fault->bytes == run->start &&
        (run->kind == MW_TOUCH_FAULT_DOWN || run->bytes == fault->bytes)) {
        run->kind = MW_TOUCH_FAULT_DOWN;
        run->start = fault->start;
    } else if (run->start + run->bytes != fault->start || run->kind != MW_TOUCH_FAULT) {
        return false;
    }
    run->bytes += fault->bytes;
    run->duration_ns = fault->time_ns - run->time_ns;
    return true;
}

static void add_fault(struct reading *reading, const struct mw_perf_sample *raw, bool in_kernel)
{
    struct mw_touches *touches = reading->touches;
    uint64_t bytes = raw->page_bytes ? raw->page_bytes : MW_PAGE_BYTES;
    struct mw_touch_record fault = { .time_ns = raw->time,
                                     .start = raw->address & ~(bytes - 1),
                                     .bytes = bytes,
                                     .ip = in_kernel ? 0 : raw->ip,
                                     .caller = raw->stack_top,
                                     .cpu = raw->cpu,
                                     .kind = MW_TOUCH_FAULT,
                                     .page_bytes = raw->page_bytes };
    for (unsigned i = 0; i < touches->run_count; i++)
        if (extend(&touches->runs[i], &fault))
            return;
    if (touches->run_count == MW_OPEN_RUNS)
        write_runs(reading);
    touches->runs[touches->run_count++] = fault;
}

static void visit(const struct mw_ring_record *record, void *context)
{
    struct reading *reading = context;
    struct mw_perf_sample raw;
    if (record->header.type == PERF_RECORD_LOST) {
        write_runs(reading);
        mw_record_loss(reading->stream, MW_LOSS_TOUCHES, record->body[1]);
    } else if (record->header.type == PERF_RECORD_SAMPLE &&
               mw_ring_parse(&reading->touches->ring, record, &raw) && !mw_is_own_code(raw.ip)) {
        add_fault(reading, &raw,
                  (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL);
    }
}

unsigned mw_touches_read(struct mw_touches *touches, struct mw_stream *stream)
{
    struct reading reading = { touches, stream };
    if (!touches->ring.page)
        return 0;
    size_t bytes = mw_ring_read(&touches->ring, visit, &reading);
    write_runs(&reading);
    return bytes * 256 / (touches->ring.data_pages * MW_PAGE_BYTES);
}
