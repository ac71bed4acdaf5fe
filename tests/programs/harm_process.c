/* Ways in which a preloaded library can break processes, signals and descriptors. */
#include "scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define NOBODY 65534

#define WORK(name)                                                                                           \
    static APART void *name(void *unused)                                                                    \
    {                                                                                                        \
        void *block = keep(malloc(8192));                                                                    \
        hammer_for(block, 8192, 0.08);                                                                       \
        free(block);                                                                                         \
        return unused;                                                                                       \
    }

WORK(work_before)
WORK(work_after)
WORK(work_in_child)

static void child_work(void)
{
    work_in_child(nullptr);
}

static void fork_and_wait(pid_t child)
{
    if (!child) {
        child_work();
        exit(0);
    }
    expect_clean_exit(child);
    work_after(nullptr);
}

static void forks(void)
{
    work_before(nullptr);
    fork_and_wait(fork());
}

static void fork_without_handlers(void)
{
    work_before(nullptr);
    fork_and_wait((pid_t)syscall(SYS_fork));
}

static void spawns(void)
{
    char *arguments[] = { "/proc/self/exe", "child_work", nullptr };
    work_before(nullptr);
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (!child) {
        execv("/no/such/program", arguments);
        _exit(0);
    }
    expect_clean_exit(child);
    CHECK(!posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ));
    expect_clean_exit(child);
    work_after(nullptr);
}

static void execs(void)
{
    work_before(nullptr);
    CHECK(execlp("no-such-program", "x", nullptr) < 0 && errno == ENOENT);
    work_after(nullptr);
    execl("/proc/self/exe", "again", "child_work", nullptr);
}

static void exec_without_environment(void)
{
    execle("/proc/self/exe", "again", "child_work", nullptr, (char *[]){ nullptr });
}

static void daemonizes(void)
{
    int finished[2];
    char byte;
    CHECK(!pipe(finished));
    pid_t child = fork();
    if (!child) {
        work_before(nullptr);
        CHECK(!daemon(0, 0));
        join(spawn(work_in_child, nullptr));
        exit(0);
    }
    close(finished[1]);
    expect_clean_exit(child);
    CHECK(read(finished[0], &byte, 1) == 0);
    work_after(nullptr);
}

static volatile sig_atomic_t profiling_ticks;

static void count_tick(int)
{
    profiling_ticks++;
}

static void no_new_interruptions(void)
{
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;) {
        for (volatile int i = 0; i < 30000; i++) {
        }
        CHECK(!ppoll(nullptr, 0, &(struct timespec){ 0, 1000 }, nullptr) && !usleep(1));
    }
    signal(SIGPROF, count_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, nullptr);
    while (profiling_ticks < 5)
        work_after(nullptr);
    CHECK(!setgid(getgid())); /* libc broadcasts this with the signal that the signal source borrows */
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void credentials_with_threads(void)
{
    spawn(wait_for_ever, nullptr);
    work_before(nullptr);
    CHECK(!setgid(getgid()));
    work_after(nullptr);
}

static void new_user_namespace(void)
{
    work_before(nullptr);
    printf("%d\n", unshare(CLONE_NEWUSER));
    work_after(nullptr);
}

/* No thread, ours included, may keep the old user's rights. */
static void check_all_threads_are(uid_t user)
{
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300], line[256];
        snprintf(path, sizeof(path), "/proc/self/task/%s/status", task->d_name);
        FILE *status = task->d_name[0] == '.' ? nullptr : fopen(path, "r");
        while (status && fgets(line, sizeof(line), status))
            CHECK(strncmp(line, "Uid:", 4) != 0 || strtoul(line + 4, nullptr, 10) == user);
        if (status)
            fclose(status);
    }
}

static void drops_privileges(void)
{
    work_before(nullptr);
    CHECK(!chdir("/"));
    if (!geteuid())
        CHECK(!setgroups(0, nullptr) && !setgid(NOBODY) && !setuid(NOBODY));
    check_all_threads_are(getuid());
    join(spawn(work_after, nullptr));
    fork_and_wait(fork());
}

static void changes_root(void)
{
    work_before(nullptr);
    mkdir("jail", 0700);
    printf("%d\n", chroot("jail"));
    join(spawn(work_after, nullptr));
}

static void filter_system_calls(struct sock_filter *code, unsigned short length)
{
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                   &(struct sock_fprog){ length, code }));
}

#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), BPF_STMT(BPF_RET, action)

static void sandboxes_itself(void)
{
    struct sock_filter code[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ON(SYS_brk, SECCOMP_RET_ALLOW),
                                  ON(SYS_clock_gettime, SECCOMP_RET_ALLOW),
                                  ON(SYS_exit_group, SECCOMP_RET_ALLOW),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS) };
    work_before(nullptr);
    filter_system_calls(code, sizeof(code) / sizeof(*code));
    work_after(nullptr);
}

/* Not scenarios: these run the rest of the command line under a filter, as a service manager or container
 * would. */
static void run_filtered(unsigned action)
{
    struct sock_filter code[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  ON(SYS_perf_event_open, action),
                                  ON(SYS_move_pages, action),
                                  ON(SYS_get_mempolicy, action),
                                  ON(SYS_process_vm_readv, action),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW) };
    if (!scenario_arguments[2])
        return;
    filter_system_calls(code, sizeof(code) / sizeof(*code));
    execvp(scenario_arguments[2], scenario_arguments + 2);
    exit(127);
}

static void refusing_filter(void)
{
    run_filtered(SECCOMP_RET_ERRNO | EPERM);
}

static void killing_filter(void)
{
    run_filtered(SECCOMP_RET_KILL_PROCESS);
}

static void closes_descriptors(void)
{
    char text[64] = "";
    printf("first free: %d\n", dup(1));
    for (int fd = 3; fd < 4096; fd++)
        close(fd);
    int files[] = { open("in", O_RDWR | O_CREAT | O_TRUNC, 0600),
                    open("out", O_RDWR | O_CREAT | O_TRUNC, 0600) };
    CHECK(pwrite(files[0], "the program's own data", 22, 0) == 22);
    join(spawn(work_before, nullptr));
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;)
        CHECK(dup(files[0]) == 5 && !close(5));
    work_after(nullptr);
    CHECK(read(files[0], text, sizeof(text) - 1) == 22 && lseek(files[1], 0, SEEK_END) == 0);
    puts(text);
}

static void no_descriptor_free(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16, 16 });
    work_before(nullptr);
    while (dup(1) >= 0) {
    }
    join(spawn(work_after, nullptr));
}

static void sudden_exit(void)
{
    work_before(nullptr);
    _exit(5);
}

static void aborts(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    work_before(nullptr);
    usleep(900000);
    abort();
}

/* Not a scenario: given any argument, works until it is killed. */
static void endless(void)
{
    while (scenario_arguments[2])
        work_before(nullptr);
}

/* No two faults adjoin, so each is a record. */
static void scattered_faults(void)
{
    static char pages[1024][4096] __attribute__((aligned(4096)));
    madvise(pages, sizeof(pages), MADV_NOHUGEPAGE);
    for (long rounds = scenario_arguments[2] ? strtol(scenario_arguments[2], nullptr, 0) : 1; rounds > 0;
         rounds--) {
        for (size_t i = 0; i < 1024; i += 2)
            pages[i][0] = 1;
        madvise(pages, sizeof(pages), MADV_DONTNEED);
        usleep(1000);
    }
}

SCENARIO_MAIN(SCENARIO(scattered_faults), SCENARIO(child_work), SCENARIO(forks),
              SCENARIO(fork_without_handlers), SCENARIO(spawns), SCENARIO(execs),
              SCENARIO(exec_without_environment), SCENARIO(daemonizes), SCENARIO(no_new_interruptions),
              SCENARIO(credentials_with_threads), SCENARIO(new_user_namespace), SCENARIO(drops_privileges),
              SCENARIO(changes_root), SCENARIO(sandboxes_itself), SCENARIO(refusing_filter),
              SCENARIO(killing_filter), SCENARIO(closes_descriptors), SCENARIO(no_descriptor_free),
              SCENARIO(sudden_exit), SCENARIO(aborts), SCENARIO(endless))
