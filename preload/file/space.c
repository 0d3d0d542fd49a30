#include "file/space.h"

#include "common/file/quota.h"
#include "common/os/arithmetic.h"
#include "common/os/sys.h"
#include "common/settings/settings.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

/* The program keeps a tenth of its disk, or this much of a large one. */
enum { DISK_SHARE = 10, MAX_DISK_RESERVE = 128 << 20 };

static DiskQuota *quota;
static DiskQuota own_quota; /* Without sharing, the limits are for each process. */
static _Atomic uint64_t held_back;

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

static bool fits_under(uint64_t cap, uint64_t bytes, uint64_t margin) {
  return bytes + sizeof *quota <= cap - smaller(margin, cap / 2);
}

/* The last writes may pass the limit of --keep, which counts files that are not ours. */
static StopCause claim_quota(uint64_t bytes, uint64_t margin, Urgency urgency) {
  uint64_t written = atomic_fetch_add(&quota->written, bytes) + bytes;
  StopCause cause = 0;
  if (settings.max_bytes && !fits_under(settings.max_bytes, written, margin))
    cause = STOP_MAX_SIZE;
  else if (urgency != WRITE_LAST && !fits_under(quota->limit, quota_used(quota), margin))
    cause = STOP_KEEP;
  if (cause) space_return(bytes);
  return cause;
}

Trouble space_claim(int fd, uint64_t size, uint64_t bytes, Urgency urgency) {
  uint64_t margin = urgency == WRITE_LAST ? 0 : held_back;
  Trouble trouble = check_file_limit(size + bytes, margin);
  if (trouble.cause) return trouble;
  if (urgency != WRITE_LAST && !disk_has_room(fd, bytes))
    return (Trouble){.cause = STOP_DISK_NEARLY_FULL};
  return (Trouble){.cause = claim_quota(bytes, margin, urgency)};
}

void space_return(uint64_t bytes) { atomic_fetch_sub(&quota->written, bytes); }

void space_hold_back(uint64_t bytes) { held_back = bytes; }

void space_start(int directory, int pid) {
  if (quota) return;
  quota = quota_map(directory, O_CREAT) ?: &own_quota;
  quota_begin(quota, directory, pid, settings.keep_bytes);
}

void space_release(void) {
  if (quota && quota != &own_quota) sys(munmap, quota, sizeof *quota);
  own_quota = (DiskQuota){0};
  quota = NULL;
}

uint32_t space_turn(void) { return quota->turn; }
