#include "file/kernel_copy.h"

#include "common/os/sys.h"
#include "file/buffers.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>

/* A seccomp filter may punish the quick way. */
static bool try_copy(void *copy, uintptr_t address, size_t bytes) {
  struct iovec to = {copy, bytes};
  struct iovec from = {(void *)address, bytes};
  if (sys(prctl, PR_GET_SECCOMP) == 0) {
    long copied = sys(process_vm_readv, sys(gettid), &to, 1, &from, 1, 0);
    if (copied > 0 || copied == -EFAULT) return copied == (long)bytes;
  }
  return buffers_copy(copy, address, bytes);
}

bool kernel_copy(void *copy, uintptr_t address, size_t bytes) {
  bool is_copied = try_copy(copy, address, bytes);
  if (!is_copied) memset(copy, 0, bytes);
  return is_copied;
}
