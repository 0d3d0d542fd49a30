#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void (*present_gate)(void);

void files_set_gate(void (*gate)(void)) { present_gate = gate; }

void files_before_change(void) {
  if (present_gate) present_gate();
}

/* A short write has no errno. The next one fails, and says why. */
bool write_at(int fd, const void *bytes, size_t count, uint64_t offset) {
  for (size_t done = 0; done < count;) {
    files_before_change();
    ssize_t some = pwrite(fd, (const char *)bytes + done, count - done, (off_t)(offset + done));
    if (some <= 0) return false;
    done += (size_t)some;
  }
  return true;
}

int open_without_links(const char *start, const char *path, int flags) {
  g_auto(GStrv) names = g_strsplit(path + strspn(path, "/"), "/", 0);
  int fd = open(start, O_PATH | O_DIRECTORY | O_CLOEXEC);
  for (char **name = names; *name && fd >= 0; name++) {
    int next = openat(fd, *name, (name[1] ? O_PATH | O_DIRECTORY : flags) | O_NOFOLLOW | O_CLOEXEC);
    close(fd);
    fd = next;
  }
  return fd;
}

#define OWN_DESCRIPTORS "/proc/self/fd/"

int unnamed_file_create(int at, const char *directory) {
  if (access(OWN_DESCRIPTORS, X_OK) != 0) return -1;
  return openat(at, directory, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

bool unnamed_file_publish(int fd, int at, const char *path) {
  g_autofree char *way = g_strdup_printf("%s.%08x", path, g_random_int());
  g_autofree char *self = g_strdup_printf(OWN_DESCRIPTORS "%d", fd);
  files_before_change();
  if (linkat(AT_FDCWD, self, at, path, AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) return false;
  if (linkat(AT_FDCWD, self, at, way, AT_SYMLINK_FOLLOW) != 0) return false;
  if (renameat(at, way, at, path) == 0) return true;
  int cause = errno;
  unlinkat(at, way, 0);
  errno = cause;
  return false;
}

void give_to(int fd, uid_t owner) {
  if (geteuid() == 0) (void)!fchown(fd, owner, -1);
}
