#include "read/scan_claim.h"

#include <errno.h>
#include <fcntl.h>

/* Where the file system has no locks, the scan goes ahead without. */
bool scan_claim_take(int trace_fd, uint32_t stream) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = stream};
  return fcntl(trace_fd, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

uint32_t scan_claim_find(int trace_fd) {
  struct flock lock = {.l_type = F_RDLCK};
  bool is_claimed = fcntl(trace_fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return is_claimed ? (uint32_t)lock.l_start : UINT32_MAX;
}
