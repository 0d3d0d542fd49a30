#include "base/files.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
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

void give_to(int fd, uid_t owner) {
  if (geteuid() == 0) (void)!fchown(fd, owner, -1);
}
