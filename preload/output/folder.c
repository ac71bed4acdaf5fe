#include "output/folder.h"

#include "os/descriptor.h"
#include "os/sys.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

static char path_chars[PATH_MAX];
static struct mw_text path = { path_chars, sizeof(path_chars), 0 };
static int held = -1;
static struct stat held_identity;

/* `end` is where the path to make ends. */
static int make_with_parents(char *end)
{
    char ended_with = *end;
    *end = '\0';
    int err = (int)mw_syscall(SYS_mkdirat, AT_FDCWD, path.chars, 0700);
    char *slash = strrchr(path.chars, '/');
    if (err == -ENOENT && slash && slash != path.chars && !(err = make_with_parents(slash)))
        err = (int)mw_syscall(SYS_mkdirat, AT_FDCWD, path.chars, 0700);
    *end = ended_with;
    return err == -EEXIST ? 0 : err;
}

int mw_folder_make(const char *recording, const char *run)
{
    struct utsname host = { .nodename = "" };
    mw_syscall(SYS_uname, &host);
    for (char *at = host.nodename; *at; at++)
        if (*at == '/' || (*at == '.' && at == host.nodename))
            *at = '_';
    mw_text_add(&path, "%s/%s/%s", recording, run, host.nodename[0] ? host.nodename : "host");
    return path.length + NAME_MAX > path.room ? -ENAMETOOLONG : make_with_parents(path.chars + path.length);
}

int mw_folder_held(void)
{
    struct stat now = { .st_ino = 0 };
    int fd = MW_LOAD(held);
    bool ours = fd >= 0 && !mw_syscall(SYS_fstat, fd, &now) && now.st_ino == held_identity.st_ino &&
                now.st_dev == held_identity.st_dev;
    return ours ? fd : -1;
}

int mw_folder_open(const char *name, int flags)
{
    int folder = mw_folder_held();
    MW_TEXT(file, PATH_MAX);
    mw_text_add(&file, "%s/%s", folder < 0 ? path.chars : ".", name);
    return (int)mw_syscall(SYS_openat, folder < 0 ? AT_FDCWD : folder, file.chars,
                           flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

void mw_folder_hold(bool for_any_user)
{
    int fd = mw_folder_open(".", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    /* The run's folder above it stays private, so no other process can get here. */
    if (for_any_user)
        mw_syscall(SYS_fchmod, fd, 01777);
    if (mw_folder_held() < 0 && !mw_syscall(SYS_fstat, fd, &held_identity))
        MW_STORE(held, mw_descriptor_copy_high(fd));
    mw_syscall(SYS_close, fd);
}
