#include "cli/obstacle.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* As the kernel has them. */
#define SCRIPT_LINE_BYTES 256
#define MAX_INTERPRETERS 4

static const char *privilege_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                     ((status.st_mode & S_ISGID) && status.st_gid != getgid())))
        return "it is setuid or setgid, so the loader ignores LD_PRELOAD; run a copy without that bit";
    if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
        return "it has file capabilities, so the loader ignores LD_PRELOAD; run a copy without them";
    return nullptr;
}

static const char *elf_obstacle(Elf *elf, int fd, const char *path)
{
    size_t count = 0;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0)
        return nullptr;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "it is a 32-bit program; build it for 64 bits";
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        char loader[SCRIPT_LINE_BYTES] = "";
        if (!gelf_getphdr(elf, (int)i, &header) || header.p_type != PT_INTERP)
            continue;
        if (pread(fd, loader, sizeof(loader) - 1, (off_t)header.p_offset) > 0 && strstr(loader, "ld-musl"))
            return "it uses musl; link it with glibc";
        return privilege_obstacle(path);
    }
    /* The loader itself has no interpreter, and preloads into the program that it is given. */
    return strstr(path, "/ld-linux") ? nullptr
                                     : "it is statically linked, so it loads no library; link it dynamically";
}

static char *obstacle_of(const char *path, int interpreters)
{
    char line[SCRIPT_LINE_BYTES] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return nullptr;
    bool is_script = read(fd, line, sizeof(line) - 1) > 0 && g_str_has_prefix(line, "#!");
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    const char *cause = elf_obstacle(elf, fd, path);
    elf_end(elf);
    close(fd);
    if (!is_script || !interpreters)
        return cause ? g_strdup_printf("%s: %s", path, cause) : nullptr;
    char *interpreter = g_strchug(line + strlen("#!"));
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return obstacle_of(interpreter, interpreters - 1);
}

char *mw_preload_obstacle(const char *path)
{
    elf_version(EV_CURRENT);
    return obstacle_of(path, MAX_INTERPRETERS);
}
