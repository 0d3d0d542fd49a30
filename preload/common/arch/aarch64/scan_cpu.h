/* Where glibc keeps a thread's descriptor on aarch64: just below the thread pointer. */
#ifndef HEAPLEDGER_ARCH_SCAN_CPU_H
#define HEAPLEDGER_ARCH_SCAN_CPU_H

#include "common/arch/scan.h"

enum {
  REGISTER_FILE_BYTES = 9216, /* With SVE's longest vectors. */
  THREAD_VECTOR_OFFSET = 0,
  DESCRIPTOR_LEAST_DEPTH = 0x600, /* Its size, which differs between releases. */
  DESCRIPTOR_MOST_DEPTH = 0xa00,
  DESCRIPTOR_ALIGNMENT = 16,
  DESCRIPTOR_SELF_OFFSET = 0x310, /* `specific[0]`, which points at `specific_1stblock`. */
  DESCRIPTOR_SELF_TARGET = 0x110,
  DESCRIPTOR_LIST_OFFSET = 0xc0,
  DESCRIPTOR_TID_OFFSET = 0xd0,
  DESCRIPTOR_FUTEX_OFFSET = 0xe8,
  DESCRIPTOR_STATE_OFFSET = 0x108,
};

#endif
