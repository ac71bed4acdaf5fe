/* memwatch record: runs a program with the library preloaded and flags turned into MEMWATCH_* variables. */
#include "cli/command.h"
#include "cli/obstacle.h"
#include "mw_settings.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "libmemwatch.so"

extern const struct mw_command mw_command_record;

static const int forwarded_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
static volatile pid_t child;

struct flags {
    char *texts[MW_SETTINGS];
    gboolean switches[MW_SETTINGS];
};

static void clear_flags(struct flags *flags)
{
    for (int i = 0; i < MW_SETTINGS; i++)
        g_free(flags->texts[i]);
}

static char **parse_flags(char **argv, struct flags *flags, GError **error)
{
    static const char letters[MW_SETTINGS] = { [MW_SET_OUT] = 'o', [MW_SET_QUIET] = 'q' };
    GOptionEntry entries[MW_SETTINGS + 1] = {};
    for (int i = 0; i < MW_SETTINGS; i++) {
        const struct mw_setting *setting = &mw_settings[i];
        bool is_switch = setting->type == MW_TYPE_SWITCH;
        entries[i] = (GOptionEntry){ .long_name = setting->flag,
                                     .short_name = letters[i],
                                     .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
                                     .arg_data = is_switch ? (void *)&flags->switches[i] : &flags->texts[i],
                                     .description = setting->help,
                                     .arg_description = setting->argument };
    }
    return mw_command_parse(&mw_command_record, argv, entries, nullptr, error);
}

static bool check_flag(enum mw_setting_id id, const char *value, GError **error)
{
    static const char *const sources[] = { "auto", MW_SOURCE_NAMES, nullptr };
    const struct mw_setting *setting = &mw_settings[id];
    g_autofree char *lower = g_ascii_strdown(value, -1);
    if (setting->type == MW_TYPE_NUMBER &&
        !g_ascii_string_to_unsigned(value, 10, setting->min, setting->max, nullptr, nullptr))
        return mw_fail(error, "--%s is '%s'; give a number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
                       setting->flag, value, setting->min, setting->max);
    if (id == MW_SET_SOURCE && !g_strv_contains(sources, lower))
        return mw_fail(error, "--source is '%s'; give %s", value, setting->help);
    return true;
}

static bool export_flags(const struct flags *flags, GError **error)
{
    /* An inherited name would merge this run into the one that started us. */
    g_unsetenv(mw_settings[MW_SET_RUN].env);
    for (int i = 0; i < MW_SETTINGS; i++) {
        const char *value = flags->switches[i] ? "1" : flags->texts[i];
        if (value && !check_flag(i, value, error))
            return false;
        if (value)
            g_setenv(mw_settings[i].env, value, TRUE);
    }
    return true;
}

static char *find_library(GError **error)
{
    static const char *const places[] = { ".", "../lib", ("../lib/" MW_MULTIARCH), "../lib64" };
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return nullptr;
    g_autofree char *folder = g_path_get_dirname(self);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], LIBRARY, nullptr);
        g_autofree char *path = g_canonicalize_filename(relative, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    mw_fail(error, "no " LIBRARY " in %s or the lib folder beside it; run 'make' or 'make install'", folder);
    return nullptr;
}

static bool export_preload(GError **error)
{
    g_autofree char *library = find_library(error);
    if (!library)
        return false;
    if (strpbrk(library, " :"))
        return mw_fail(error, "LD_PRELOAD cannot hold the space or colon in %s; move or install memwatch",
                       library);
    const char *others = g_getenv("LD_PRELOAD");
    g_autofree char *list = g_strjoin(":", library, others && *others ? others : nullptr, nullptr);
    return g_setenv("LD_PRELOAD", list, TRUE);
}

static void forward_signal(int number, siginfo_t *info, void *)
{
    int saved = errno;
    /* The terminal's signals reach the whole process group, so the program has those already. */
    if (info->si_code != SI_KERNEL && info->si_pid != child)
        kill(child, number);
    errno = saved;
}

/* Returns the wait status, or -1. Signals stay blocked until there is a child to pass them to. */
static int run_program(const char *path, char **argv)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    child = fork();
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, nullptr);
        execvp(path, argv);
        mw_say("cannot run %s: %s; check the file and its interpreter", path, g_strerror(errno));
        _exit(MW_EXIT_ERROR);
    }
    struct sigaction action = { .sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
    for (size_t i = 0; child > 0 && i < G_N_ELEMENTS(forwarded_signals); i++)
        sigaction(forwarded_signals[i], &action, nullptr);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

/* Ends as the program did, so that a shell sees the same signal. */
static int pass_on(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int record(char **program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program[0]);
    if (!path) {
        mw_fail(error, "cannot run %s: not found, or not executable; check its path", program[0]);
        return MW_EXIT_ERROR;
    }
    g_autofree char *obstacle = mw_preload_obstacle(path);
    if (obstacle)
        mw_say("nothing will be recorded of %s", obstacle);
    int status = run_program(path, program);
    if (status < 0) {
        mw_fail(error, "cannot start a process: %s; check 'ulimit -u'", g_strerror(errno));
        return MW_EXIT_ERROR;
    }
    return pass_on(status);
}

static int run(char **argv, GError **error)
{
    struct flags flags = {};
    g_auto(GStrv) program = parse_flags(argv, &flags, error);
    bool ready = program && export_flags(&flags, error) && export_preload(error);
    clear_flags(&flags);
    return ready ? record(program, error) : MW_EXIT_ERROR;
}

const struct mw_command mw_command_record = {
    .name = "record",
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .summary = "Run a program and record its memory accesses",
    .examples = "  memwatch record -o run1 -- ./app --threads 8\n"
                "  memwatch record -o run1 --rate 4000 -- ./short-app\n"
                "  mpirun -n 4 memwatch record -o job -- ./solver\n",
    .min_operands = 1,
    .max_operands = G_MAXINT,
    .runs_program = true,
    .run = run,
};
