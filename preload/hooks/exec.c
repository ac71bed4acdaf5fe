/* The ways out of an image that run no destructor. A vfork child comes through here too. */
#include "hooks/next.h"
#include "output/journal.h"
#include "runtime/checkpoint.h"
#include "runtime/environment.h"
#include "runtime/process.h"
#include "runtime/thread.h"

#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

MW_NEXT_ENTRY(_exit);
MW_NEXT_ENTRY(execve);
MW_NEXT_ENTRY(execvpe);
MW_NEXT_ENTRY(fexecve);
MW_NEXT_ENTRY(execveat);
MW_NEXT_ENTRY(posix_spawn);
MW_NEXT_ENTRY(posix_spawnp);
MW_NEXT_ENTRY(daemon);

MW_EXPORT void _exit(int status)
{
    mw_checkpoint_end(MW_END_EXIT);
    MW_NEXT(_exit)(status);
    unreachable();
}

MW_EXPORT void _Exit(int status)
{
    _exit(status);
}

static void note_unfollowed(struct mw_thread *, void *)
{
    static bool noted;
    if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        mw_note(
            MW_NOTE_WARNING,
            "a program was started without LD_PRELOAD and is not recorded. Let the variable through to it.");
}

static void check_followed(char *const *environment)
{
    if (mw_self->state == MW_THREAD_READY && !mw_environment_find(environment, "LD_PRELOAD"))
        mw_aside(mw_self, note_unfollowed, nullptr);
}

#define RETURN_EXEC(call, environment)                                                                       \
    do {                                                                                                     \
        check_followed(environment);                                                                         \
        mw_checkpoint_end(MW_END_EXEC);                                                                      \
        int result = call;                                                                                   \
        mw_checkpoint_end(MW_END_WITHDRAWN);                                                                 \
        return result;                                                                                       \
    } while (0)

MW_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    RETURN_EXEC(MW_NEXT(execve)(path, arguments, environment), environment);
}

MW_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    RETURN_EXEC(MW_NEXT(execvpe)(file, arguments, environment), environment);
}

MW_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    RETURN_EXEC(MW_NEXT(fexecve)(fd, arguments, environment), environment);
}

MW_EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
                       int flags)
{
    RETURN_EXEC(MW_NEXT(execveat)(folder, path, arguments, environment, flags), environment);
}

MW_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

MW_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

typedef int exec_function(const char *, char *const[], char *const[]);

static int exec_list(exec_function *exec, bool has_environment, const char *path, const char *first,
                     va_list rest)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, char *))
        count++;
    va_end(counted);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                               \
    MW_EXPORT int name(const char *path, const char *first, ...)                                             \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = exec_list(exec, has_environment, path, first, rest);                                    \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

#define SPAWN(name)                                                                                          \
    MW_EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,              \
                       const posix_spawnattr_t *attr, char *const arguments[], char *const environment[])    \
    {                                                                                                        \
        check_followed(environment);                                                                         \
        return MW_NEXT(name)(pid, path, actions, attr, arguments, environment);                              \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

/* The parent leaves by libc's private _exit. */
MW_EXPORT int daemon(int keep_folder, int keep_streams)
{
    uint64_t key = mw_process.key;
    mw_checkpoint_end(MW_END_EXEC);
    int result = MW_NEXT(daemon)(keep_folder, keep_streams);
    if (mw_process.key == key)
        mw_checkpoint_end(MW_END_WITHDRAWN);
    return result;
}
