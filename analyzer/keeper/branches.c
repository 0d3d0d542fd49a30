#include "keeper/branches.h"

#include "base/files.h"
#include "common/file/quota.h"
#include "read/listing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEARCH_US = 20 * 1000, RESTS_PER_SEARCH = 256 };

#define PUT(fd, branch, field)                                                                     \
  (pwrite(fd, &(branch)->field, sizeof(branch)->field, offsetof(DiskQuota, field)) > 0)

static void search(Branches *branches) {
  int64_t start = g_get_monotonic_time();
  if (start < branches->search_due) return;
  g_autoptr(GPtrArray) paths = listing_of(".", NULL);
  for (guint i = 0; paths && i < paths->len; i++) {
    const char *path = paths->pdata[i];
    if (g_str_has_prefix(path, "./" USER_DIRECTORY_PREFIX) &&
        g_str_has_suffix(path, "/" QUOTA_FILE_NAME) &&
        !g_hash_table_contains(branches->by_path, path))
      g_hash_table_insert(branches->by_path, g_strdup(path), g_new0(uint64_t, 1));
  }
  int64_t end = g_get_monotonic_time();
  branches->search_due = end + MAX(SEARCH_US, (end - start) * RESTS_PER_SEARCH);
}

static bool is_quota(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
         status.st_size == sizeof(DiskQuota);
}

static bool reconcile(int fd, uint64_t *written, DiskQuota *quota) {
  DiskQuota branch;
  if (!is_quota(fd) || pread(fd, &branch, sizeof branch, 0) != sizeof branch) return false;
  quota->written += branch.written - *written;
  *written = branch.written;
  branch.correction = (int64_t)(quota_used(quota) - *written);
  branch.limit = quota->limit;
  branch.turn = quota->turn;
  return PUT(fd, &branch, correction) && PUT(fd, &branch, limit) && PUT(fd, &branch, turn);
}

/* A link could lead root's writes to any file. */
static void reconcile_path(void *path, void *written, void *quota) {
  int fd = open_without_links(".", path, O_RDWR | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return;
  reconcile(fd, written, quota);
  close(fd);
}

void branches_reconcile(Branches *branches, DiskQuota *quota) {
  if (!branches->by_path)
    branches->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  search(branches);
  g_hash_table_foreach(branches->by_path, reconcile_path, quota);
}

void branches_clear(Branches *branches) { g_clear_pointer(&branches->by_path, g_hash_table_unref); }
