#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { EXIT_NO_ROOM = 2 };

static bool is_on_disk(const char *directory) {
  struct statfs system;
  return statfs(directory, &system) == 0 && system.f_type != TMPFS_MAGIC &&
         system.f_type != RAMFS_MAGIC;
}

const char *spill_directory(void) {
  const char *candidates[] = {g_getenv("TMPDIR"), "/var/tmp", "/tmp", g_get_user_cache_dir()};
  const char *writable = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
    if (!candidates[i] || access(candidates[i], W_OK | X_OK) != 0) continue;
    if (is_on_disk(candidates[i])) return candidates[i];
    writable = writable ?: candidates[i];
  }
  return writable ?: "/var/tmp";
}

int spill_open_file(void) {
  g_autofree char *path = g_build_filename(spill_directory(), "heapledger-XXXXXX", NULL);
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0) unlink(path);
  return fd;
}

/* A file system that copies on write can run out of room even for what was reserved. */
static void on_bus_error(int number G_GNUC_UNUSED) {
  static const char message[] = "heapledger: a mapped file failed, most likely as the disk that "
                                "holds large tables is full. Set TMPDIR to a directory with room\n";
  G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_NO_ROOM);
}

void *spill_map(int fd, void *old, size_t old_bytes, size_t bytes) {
  signal(SIGBUS, on_bus_error);
  do errno = posix_fallocate(fd, (off_t)old_bytes, (off_t)(bytes - old_bytes));
  while (errno == EINTR);
  if (errno) return NULL;
  void *pages = old ? mremap(old, old_bytes, bytes, MREMAP_MAYMOVE)
                    : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  return pages == MAP_FAILED ? NULL : pages;
}
