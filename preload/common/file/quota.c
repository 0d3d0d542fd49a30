#include "common/file/quota.h"

#include "common/file/directory.h"
#include "common/os/sys.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { SHARE_OF_FREE_SPACE = 4 };

/* Only a plain file of ours alone, on a file system that can share it. */
static bool make_ready(int fd) {
  struct stat status = {0};
  if (sys(fstat, fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1) return false;
  if (status.st_size >= (off_t)sizeof(DiskQuota)) return true;
  struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
  sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
  sys(fchmod, fd, S_IRUSR | S_IWUSR); /* Whatever the program's umask is. */
  return limit.rlim_cur >= sizeof(DiskQuota) && sys(fallocate, fd, 0, 0, sizeof(DiskQuota)) == 0;
}

DiskQuota *quota_map(int directory, int flags) {
  int fd = sys_open(directory, QUOTA_FILE_NAME, flags | O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0) return NULL;
  DiskQuota *quota = make_ready(fd) ? sys_map(NULL, sizeof *quota, MAP_SHARED, fd, 0) : NULL;
  sys(close, fd);
  return quota;
}

uint64_t quota_share_of_disk(int directory) {
  struct statfs disk = {0};
  if (sys(fstatfs, directory, &disk) < 0 || disk.f_blocks == 0) return KEEP_ALL;
  return disk.f_bavail * (uint64_t)disk.f_bsize / SHARE_OF_FREE_SPACE;
}

/* The file is hidden, so it outlives a recording that `rm` was given a pattern for. */
static bool has_begun(const DiskQuota *quota, int directory, int pid) {
  char first[IMAGE_NAME_BYTES];
  image_file_name(first, (int)quota->first_pid, 1, TRACE_SUFFIX);
  if (!quota->first_pid) return false;
  return ((int)quota->first_pid == pid && !quota->written) ||
         sys(faccessat, directory, first, F_OK) == 0 ||
         sys(faccessat, directory, FOLDED_FILE_NAME, F_OK) == 0;
}

/* A service was restarted with another. */
static void change_keep(DiskQuota *quota, uint64_t keep) {
  bool has_had_keeper = quota->limit > quota->keep;
  quota->asked = quota->keep = quota->limit = keep;
  if (has_had_keeper) quota_admit_keeper(quota);
}

void quota_begin(DiskQuota *quota, int directory, int pid, uint64_t keep) {
  if (has_begun(quota, directory, pid)) {
    if (keep && keep != quota->asked) change_keep(quota, keep);
    return;
  }
  quota->asked = keep;
  quota->share = quota_share_of_disk(directory);
  quota->keep = keep ?: quota->share;
  quota->limit = quota->keep;
  quota->written = 0;
  quota->correction = 0;
  quota->first_pid = (uint32_t)pid;
}

void quota_admit_keeper(DiskQuota *quota) {
  quota->limit = quota->keep > quota->share ? quota->keep : quota->share;
}
