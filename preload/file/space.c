#include "file/space.h"

#include "common/os/sys.h"
#include "common/settings/settings.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* The program keeps a tenth of its disk, or this much of a large one. */
enum { DISK_SHARE = 10, MAX_DISK_RESERVE = 128 << 20 };

static _Atomic uint64_t *total_bytes; /* In a shared file. NULL if there is no cap. */
static _Atomic uint64_t held_back;

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static Trouble check_file_limit(uint64_t size, uint64_t margin) {
  struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
  sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
  bool fits = size + smaller(margin, limit.rlim_cur / 2) <= limit.rlim_cur;
  return (Trouble){.cause = fits ? 0 : STOP_FILE_SIZE_LIMIT};
}

bool space_is_within_file_limit(uint64_t size) { return !check_file_limit(size, 0).cause; }

static bool disk_has_room(int fd, uint64_t bytes) {
  struct statfs disk = {0};
  if (sys(fstatfs, fd, &disk) < 0 || disk.f_blocks == 0) return true;
  uint64_t block = (uint64_t)disk.f_bsize;
  return disk.f_bavail * block >=
         bytes + smaller(disk.f_blocks * block / DISK_SHARE, MAX_DISK_RESERVE);
}

static bool claim_under_cap(uint64_t bytes, uint64_t margin) {
  uint64_t cap = settings.max_bytes - smaller(margin, settings.max_bytes / 2);
  if (atomic_fetch_add(total_bytes, bytes) + bytes + sizeof *total_bytes <= cap) return true;
  space_return(bytes);
  return false;
}

Trouble space_claim(int fd, uint64_t size, uint64_t bytes, Urgency urgency) {
  uint64_t margin = urgency == WRITE_LAST ? 0 : held_back;
  Trouble trouble = check_file_limit(size + bytes, margin);
  if (trouble.cause) return trouble;
  if (urgency != WRITE_LAST && !disk_has_room(fd, bytes))
    return (Trouble){.cause = STOP_DISK_NEARLY_FULL};
  if (total_bytes && !claim_under_cap(bytes, margin)) return (Trouble){.cause = STOP_MAX_SIZE};
  return trouble;
}

void space_return(uint64_t bytes) {
  if (total_bytes) atomic_fetch_sub(total_bytes, bytes);
}

void space_hold_back(uint64_t bytes) { held_back = bytes; }

/* Returns NULL unless `fd` is a plain file of ours alone, on a file system that can share it. */
static void *map_total(int fd) {
  struct stat status = {0};
  bool plain = sys(fstat, fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
  if (!plain || check_file_limit(sizeof *total_bytes, 0).cause ||
      sys(fallocate, fd, 0, 0, sizeof *total_bytes) < 0)
    return NULL;
  return sys_map(NULL, sizeof *total_bytes, MAP_SHARED, fd, 0);
}

Trouble space_start(int directory) {
  static _Atomic uint64_t own_total; /* Without sharing, the cap is for each process. */
  if (!settings.max_bytes || total_bytes) return (Trouble){0};
  int fd = sys_open(directory, ".size", O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0) return io_trouble(fd);
  total_bytes = map_total(fd) ?: &own_total;
  sys(close, fd);
  return (Trouble){0};
}
