/* Spends a little time on each kind of object. */
#include "memwatch.h"
#include "scenario.h"

#include <alloca.h>
#include <fcntl.h>
#include <malloc.h>
#include <numa.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define BYTES ((size_t)1 << 20)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)

char exported_table[BYTES];
static char static_table[BYTES];
static thread_local char thread_table[65536];

static void use(void *block, size_t bytes)
{
    CHECK(block && block != MAP_FAILED);
    hammer_for(block, bytes, 0.04);
}

#define MAKER(name, expression)                                                                              \
    static APART char *name(void)                                                                            \
    {                                                                                                        \
        return keep(expression);                                                                             \
    }

MAKER(by_calloc, calloc(BYTES, 1))
MAKER(by_memalign, memalign(256, BYTES))
MAKER(by_aligned_alloc, aligned_alloc(64, BYTES))
MAKER(by_valloc, valloc(BYTES))
MAKER(by_reallocarray, reallocarray(nullptr, BYTES, 1))
MAKER(by_libnuma, numa_alloc_local(BYTES))
MAKER(trimmed_mapping, mmap(nullptr, 3 * BYTES, WRITABLE, ANONYMOUS, -1, 0))
MAKER(moved_mapping, mmap(nullptr, BYTES, WRITABLE, ANONYMOUS, -1, 0))
MAKER(shared_mapping, mmap(nullptr, BYTES, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))

static APART void *by_posix_memalign(void)
{
    void *block;
    return posix_memalign(&block, 128, BYTES) ? nullptr : block;
}

static APART void *overlay(void *where)
{
    return keep(mmap(where, BYTES, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
}

static APART void *file_mapping(void)
{
    int fd = open("mapped-file", O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0 && !ftruncate(fd, BYTES));
    return keep(mmap(nullptr, BYTES, WRITABLE, MAP_PRIVATE, fd, 0));
}

static APART void *segment(void)
{
    int id = shmget(IPC_PRIVATE, BYTES, 0600);
    void *start = shmat(id, nullptr, 0);
    shmctl(id, IPC_RMID, nullptr);
    return start;
}

static void heap(void)
{
    void *blocks[] = { by_calloc(), by_memalign(),     by_aligned_alloc(),
                       by_valloc(), by_reallocarray(), by_posix_memalign() };
    for (size_t i = 0; i < sizeof(blocks) / sizeof(*blocks); i++) {
        use(blocks[i], BYTES);
        free(blocks[i]);
    }
}

static void mappings(void)
{
    char *trimmed = trimmed_mapping();
    CHECK(!munmap(trimmed, BYTES));
    use(overlay(trimmed + BYTES), BYTES);
    use(trimmed + 2 * BYTES, BYTES);
    use((char *)mremap(moved_mapping(), BYTES, 64 * BYTES, MREMAP_MAYMOVE) + 60 * BYTES, BYTES);
    use(file_mapping(), BYTES);
    use(segment(), BYTES);
    use(by_libnuma(), BYTES);
}

static APART void *stack_user(void *unused)
{
    use(keep(alloca(65536)), 65536);
    use(thread_table, sizeof(thread_table));
    return unused;
}

static void statics(void)
{
    use(exported_table, BYTES);
    use(static_table, BYTES);
    stack_user(nullptr);
    join(spawn(stack_user, nullptr));
}

static void shared_with_child(void)
{
    char *shared = shared_mapping();
    memset(shared, 1, BYTES);
    pid_t child = fork();
    use(shared, BYTES);
    use(keep(alloca(64)), 64);
    if (child)
        expect_clean_exit(child);
}

static APART void *from_pool(char *pool, size_t at, size_t bytes)
{
    memwatch_pool_alloc(pool + at, bytes);
    return pool + at;
}

static void annotated(void)
{
    char *pool = by_calloc(), *tables[2];
    for (int i = 0; i < 2; i++) {
        tables[i] = by_valloc();
        memwatch_name(tables[i], i ? "hot <table>" : "warm-up table");
    }
    memwatch_phase("warm-up");
    use(tables[0], BYTES);
    memwatch_phase("work");
    use(tables[1], BYTES);
    use(from_pool(pool, 4096, 256), 256);
    memwatch_pool_free(pool + 4096);
    use(pool + 4096, 256);
    memwatch_pause();
    use(by_memalign(), BYTES);
    memwatch_resume();
}

SCENARIO_MAIN(SCENARIO(heap), SCENARIO(mappings), SCENARIO(statics), SCENARIO(shared_with_child),
              SCENARIO(annotated))
