/* Preloaded, this makes all below $FOLDING_DISK behave as on macOS: a name keeps its spelling, and
   is found in any case, and with an acute e in either Unicode form. */
#define _GNU_SOURCE
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Not from <fcntl.h>, whose prototypes would clash with the loose ones below. */
enum { HERE = -100, NO_FOLLOW = 0x100 };

static void fold(const char *name, char *folded) {
  for (; *name; name++) {
    if (name[0] == '\xc3' && (name[1] == '\xa9' || name[1] == '\x89')) {
      folded = stpcpy(folded, "e\xcc\x81");
      name++;
    } else {
      *folded++ = tolower((unsigned char)*name);
    }
  }
  *folded = 0;
}

static int exists(const char *path) {
  long status[32];
  return syscall(SYS_newfstatat, HERE, path, status, NO_FOLLOW) == 0;
}

/* Adds the name to the path, as the folder at that path lists it. */
static void descend(char *path, const char *name) {
  char wanted[PATH_MAX], listed[PATH_MAX], *end = path + strlen(path);
  sprintf(end, "/%s", name);
  if (exists(path)) return;
  DIR *(*real_opendir)(const char *) = dlsym(RTLD_NEXT, "opendir");
  *end = 0;
  DIR *folder = real_opendir(path);
  sprintf(end, "/%s", name);
  if (!folder) return;
  fold(name, wanted);
  for (struct dirent *entry; (entry = readdir(folder));) {
    fold(entry->d_name, listed);
    if (!strcmp(listed, wanted)) sprintf(end, "/%s", entry->d_name);
  }
  closedir(folder);
}

static const char *find(int folder, const char *path, char *found) {
  const char *disk = getenv("FOLDING_DISK");
  char whole[2 * PATH_MAX] = "", link[32], *rest;
  if (!disk || !path || !*path || strlen(path) > 1000) return path;
  if (*path != '/') {
    sprintf(link, folder == HERE ? "/proc/self/cwd" : "/proc/self/fd/%d", folder);
    syscall(SYS_readlinkat, HERE, link, whole, 1000);
    strcat(whole, "/");
  }
  strcat(whole, path);
  if (strncmp(whole, disk, strlen(disk)) || exists(whole)) return path;
  *found = 0;
  for (char *name = strtok_r(whole, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
    descend(found, name);
  return found;
}

/* All other arguments are integers or pointers, and are passed on as they came. */
#define REAL(name) ((long (*)(long, ...))dlsym(RTLD_NEXT, #name))
#define WITH_PATH(name) \
  long folding_##name(const char *path, long a, long b, long c) __asm__(#name); \
  long folding_##name(const char *path, long a, long b, long c) { \
    char found[PATH_MAX]; \
    return REAL(name)((long)find(HERE, path, found), a, b, c); \
  }
#define WITH_FOLDER(name) \
  long folding_##name(int folder, const char *path, long a, long b, long c) __asm__(#name); \
  long folding_##name(int folder, const char *path, long a, long b, long c) { \
    char found[PATH_MAX]; \
    return REAL(name)(folder, find(folder, path, found), a, b, c); \
  }

WITH_PATH(open) WITH_PATH(open64) WITH_PATH(fopen) WITH_PATH(fopen64) WITH_PATH(opendir)
WITH_PATH(stat) WITH_PATH(stat64) WITH_PATH(lstat) WITH_PATH(lstat64) WITH_PATH(access)
WITH_PATH(mkdir) WITH_PATH(rmdir) WITH_PATH(unlink) WITH_PATH(chdir) WITH_PATH(chmod)
WITH_PATH(chown) WITH_PATH(readlink) WITH_PATH(listxattr) WITH_PATH(llistxattr)
WITH_FOLDER(openat) WITH_FOLDER(openat64) WITH_FOLDER(fstatat) WITH_FOLDER(fstatat64)
WITH_FOLDER(statx) WITH_FOLDER(faccessat) WITH_FOLDER(mkdirat) WITH_FOLDER(unlinkat)
WITH_FOLDER(fchmodat) WITH_FOLDER(utimensat)

int renameat2(int from, const char *old, int to, const char *new, unsigned flags) {
  char source[PATH_MAX], target[PATH_MAX];
  long one[32], other[32];
  old = find(from, old, source);
  const char *found = find(to, new, target);
  int is_respelling = found == target &&
                      syscall(SYS_newfstatat, from, old, one, NO_FOLLOW) == 0 &&
                      syscall(SYS_newfstatat, HERE, found, other, NO_FOLLOW) == 0 &&
                      one[1] == other[1]; /* their inodes */
  if (is_respelling) strcpy(strrchr(target, '/') + 1, basename(new));
  return syscall(SYS_renameat2, from, old, to, found, flags);
}

int renameat(int from, const char *old, int to, const char *new) {
  return renameat2(from, old, to, new, 0);
}

int rename(const char *old, const char *new) { return renameat2(HERE, old, HERE, new, 0); }
