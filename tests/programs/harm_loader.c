/* Ways in which a preloaded library can break loading and unwinding. */
#include "scenario.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

extern int early_threads_run;
void __register_frame(void *frames);

static void *load(const char *name, int flags)
{
    void *library = dlopen(name, RTLD_NOW | flags);
    CHECK(library);
    return library;
}

static void work_in(const char *name, double seconds)
{
    void *library = load(name, 0);
    for (volatile int i = 0; i < 3; i++) /* so that its call path is remembered in every way */
        ((void (*)(double))dlsym(library, "plugin_work"))(seconds / 3);
    dlclose(library);
}

static void early_constructor(void)
{
    CHECK(early_threads_run == 1 && !dlerror());
}

static void reload_at_same_address(void)
{
    for (int i = 0; i < 2; i++)
        work_in(i ? "libtwin_two.so" : "libtwin_one.so", 0.04);
}

static void *reload_often(void *unused)
{
    for (int i = 0; i < 150; i++)
        work_in(i % 2 ? "libtwin_two.so" : "libtwin_one.so", 0.0001);
    return unused;
}

static void dynamic_tls(void)
{
    pthread_t thread = spawn(reload_often, nullptr);
    reload_often(nullptr);
    join(thread);
    churn_once(100);
}

static void sibling_by_runpath(void)
{
    CHECK(((void *(*)(void))dlsym(load("libtwin_one.so", 0), "plugin_load_sibling"))());
}

static void deep_binding(void)
{
    void (*plugin_free)(void *) =
        (void (*)(void *))dlsym(load("libtwin_one.so", RTLD_DEEPBIND), "plugin_free");
    for (size_t i = 0; i < 100000; i++)
        plugin_free(malloc(1 + i % 9000));
}

static void private_cxx_plugin(void)
{
    ((void (*)(void))dlsym(load("libunwinding.so", RTLD_LOCAL), "plugin_unwind"))();
}

static volatile int stop;

/* Each depth is a call path that has not been seen before. */
static APART void allocate_at_depth(unsigned pattern)
{
    if (pattern < 2)
        churn_once(64);
    else if (pattern % 2)
        allocate_at_depth(pattern / 2), keep(nullptr);
    else
        keep(nullptr), allocate_at_depth(pattern / 2), keep((void *)&stop);
}

static int allocate_under_loader_lock(struct dl_phdr_info *, size_t, void *counter)
{
    allocate_at_depth(++*(unsigned *)counter % 30000);
    return 0;
}

static void *iterate_modules(void *unused)
{
    for (unsigned counter = 0; !stop;)
        dl_iterate_phdr(allocate_under_loader_lock, &counter);
    return unused;
}

static void loader_lock_and_fork(void)
{
    pthread_t thread = spawn(iterate_modules, nullptr);
    for (unsigned i = 0; i < 40; i++) {
        allocate_at_depth(1000 + i);
        pid_t child = fork();
        if (!child) {
            free(keep(strdup("a new site")));
            _exit(0);
        }
        expect_clean_exit(child);
    }
    stop = 1;
    join(thread);
}

/* libgcc sorts registered tables with malloc, under its own lock, at the next unwinding. */
static void registered_frames(void)
{
    static alignas(8) unsigned char frames[] = {
        16, 0, 0, 0, 0,  0, 0, 0, 1, 0,    1, 0x78, 16, 0, 0, 0, 0,  0, 0, 0,             /* CIE */
        20, 0, 0, 0, 24, 0, 0, 0, 0, 0x10, 0, 0,    0,  0, 0, 0, 16, 0, 0, 0, 0, 0, 0, 0, /* FDE */
        0,  0, 0, 0,
    };
    __register_frame(frames);
    private_cxx_plugin();
}

static void code_without_tables(void)
{
    /* push %rbp; mov $1, %ebp; call *%rsi; pop %rbp; ret */
    static const unsigned char code[] = { 0x55, 0xbd, 1, 0, 0, 0, 0xff, 0xd6, 0x5d, 0xc3 };
    for (int i = 0; i < 2000; i++) {
        void *page =
            mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy((char *)page + i, code, sizeof(code));
        ((void (*)(unsigned, void (*)(unsigned)))((char *)page + i))(5, allocate_at_depth);
        munmap(page, 4096);
    }
}

static void allocate_for_a_while(void)
{
    unsigned pattern = 0;
    for (double end = cpu_seconds() + 0.05; cpu_seconds() < end;)
        allocate_at_depth(pattern++ % 64);
}

static void fiber(void)
{
    ucontext_t caller, callee;
    char *stack = mmap(nullptr, 32768, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + 4096, 16384, PROT_READ | PROT_WRITE);
    getcontext(&callee);
    callee.uc_stack = (stack_t){ stack + 4096, 0, 16384 };
    callee.uc_link = &caller;
    makecontext(&callee, allocate_for_a_while, 0);
    CHECK(!swapcontext(&caller, &callee));
    allocate_for_a_while();
}

static void map_in_handler(int)
{
    munmap(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           4096); /* NOLINT(bugprone-signal-handler) */
}

static void handler_reenters(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){ stack, 0, sizeof(stack) }, nullptr);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = map_in_handler, .sa_flags = SA_ONSTACK }, nullptr);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, nullptr);
    for (unsigned i = 0; i < 200000; i++)
        allocate_at_depth(i % 5000);
}

SCENARIO_MAIN(SCENARIO(early_constructor), SCENARIO(reload_at_same_address), SCENARIO(dynamic_tls),
              SCENARIO(sibling_by_runpath), SCENARIO(deep_binding), SCENARIO(private_cxx_plugin),
              SCENARIO(loader_lock_and_fork), SCENARIO(registered_frames), SCENARIO(code_without_tables),
              SCENARIO(fiber), SCENARIO(handler_reenters))
