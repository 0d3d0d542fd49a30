/* The first frame of a trace and its end record. `heapledger record` writes them too, for a
 * program that the recorder cannot get into. */
#ifndef HEAPLEDGER_FILE_BOOKENDS_H
#define HEAPLEDGER_FILE_BOOKENDS_H

#include "common/format/container.h"
#include "common/format/records.h"
#include "common/masking/masking.h"

#include <limits.h>

enum {
  HEADER_MAX_BYTES = MAX_ARGUMENT_BYTES + 2 * PATH_MAX + 256,
  MAX_MOVING_BLOCKS = 64,
};

typedef struct {
  uint64_t id;
  int pid, parent_pid;
  uint64_t start_ns, start_unix_ns;
  uint32_t flags; /* ProcessFlags */
  uint64_t sample_bytes;
  uint64_t forked_from;
  Cut fork_cut;
  uint32_t forking_tid;
  const char *executable, *allocator;
  char *const *arguments;
  Obstacle obstacle;
} Header;

typedef struct {
  EndReason reason;
  int status, error;
  uint64_t time_ns;
  Cut cut;
  uint64_t peak_resident_bytes;
  const char *program; /* May be NULL. */
  Obstacle obstacle;
  uint32_t untraced_children, untraced_child_errno;
  const uint64_t *moving; /* See Buffer.moving. */
  size_t moving_count;
} End;

/* Sets the id, the pids and the start times, for the calling process and this moment. */
void header_identify(Header *header);

/* Each fills `out`, which has its MAX_BYTES, and returns the size. */
size_t header_encode(uint8_t *out, const Header *header, Masking *masking);
size_t end_encode(uint8_t *out, const End *end);

#endif
