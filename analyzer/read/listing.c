#include "read/listing.h"

#include "common/format/container.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAT_BLOCK_BYTES = 512 };

static int by_name(const void *a, const void *b) {
  return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static bool add_files(GPtrArray *paths, const char *directory, GError **error) {
  g_autoptr(GDir) entries = g_dir_open(directory, 0, error);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    char *path = g_build_filename(directory, name, NULL);
    g_ptr_array_add(paths, path);
    if (g_str_has_prefix(name, USER_DIRECTORY_PREFIX) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
      add_files(paths, path, NULL);
  }
  return entries != NULL;
}

GPtrArray *listing_of(const char *directory, GError **error) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  if (!add_files(paths, directory, error)) return NULL;
  g_ptr_array_sort(paths, by_name);
  return g_steal_pointer(&paths);
}

uint64_t disk_bytes_of(const struct stat *status) {
  return (uint64_t)status->st_blocks * STAT_BLOCK_BYTES;
}

static uint64_t disk_bytes(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 ? disk_bytes_of(&status) : 0;
}

uint64_t listing_disk_bytes(const char *directory) {
  g_autoptr(GPtrArray) paths = listing_of(directory, NULL);
  uint64_t bytes = disk_bytes(directory);
  for (guint i = 0; paths && i < paths->len; i++) bytes += disk_bytes(paths->pdata[i]);
  return bytes;
}

uint64_t listing_keep_bytes(const char *directory) {
  g_autofree char *path = g_build_filename(directory, QUOTA_FILE_NAME, NULL);
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return 0;
  uint64_t keep = 0;
  bool is_read = pread(fd, &keep, sizeof keep, offsetof(DiskQuota, keep)) == sizeof keep;
  close(fd);
  return is_read ? keep : 0;
}
