#include "keeper/writers.h"

#include "common/format/container.h"
#include "read/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A recorder locks the file before it writes the magic, so this look never makes it wait. */
static bool is_recording(int fd) {
  BuffersHead head;
  return pread(fd, &head, sizeof head, 0) == sizeof head && head.magic == BUFFERS_MAGIC &&
         head.state == RECORDER_RECORDING && flock(fd, LOCK_SH | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK;
}

void writers_clear(Writers *writers) {
  if (writers->witness >= 0) close(writers->witness);
  *writers = NO_WRITERS;
}

static bool find_witness(Writers *writers, const char *directory) {
  g_autoptr(GPtrArray) paths = listing_of(directory, NULL);
  for (guint i = 0; paths && i < paths->len; i++) {
    if (!g_str_has_suffix(paths->pdata[i], BUFFERS_SUFFIX)) continue;
    writers->witness = open(paths->pdata[i], O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (is_recording(writers->witness)) return true;
    writers_clear(writers);
  }
  return false;
}

bool writers_remain(Writers *writers) {
  if (writers->witness >= 0 && is_recording(writers->witness)) return true;
  writers_clear(writers);
  return find_witness(writers, ".");
}

bool writers_exist_in(const char *directory) {
  g_auto(Writers) writers = NO_WRITERS;
  return find_witness(&writers, directory);
}

bool process_exists(int pid) {
  if (kill(pid, 0) != 0 && errno == ESRCH) return false;
  g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
  g_autofree char *line = NULL;
  return !g_file_get_contents(path, &line, NULL, NULL) || !strstr(line, ") Z ");
}
