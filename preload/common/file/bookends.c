#include "common/file/bookends.h"

#include "common/os/clock.h"
#include "common/os/sys.h"

#include <string.h>

void header_identify(Header *header) {
  header->pid = (int)sys(getpid);
  header->parent_pid = (int)sys(getppid);
  header->start_ns = clock_ns(CLOCK_BOOTTIME);
  header->start_unix_ns = clock_ns(CLOCK_REALTIME);
  header->id =
      (header->start_unix_ns * UINT64_C(0x9e3779b97f4a7c15) + 2 * (uint64_t)header->pid) | 1;
}

static Field path_field(const char *path) {
  return path ? BYTES(path, strnlen(path, PATH_MAX)) : NUMBER(0);
}

size_t header_encode(uint8_t *out, const Header *header, Masking *masking) {
  Field arguments = BYTES(masking->masked, mask_arguments(masking, header->arguments));
  uint8_t *next = put_varint(mempcpy(out, TRACE_MAGIC, TRACE_MAGIC_BYTES), FORMAT_VERSION);
  next = put_record(
      next, RECORD_PROCESS,
      FIELDS(NUMBER(header->id), NUMBER(header->pid), NUMBER(header->parent_pid),
             NUMBER(header->start_ns), NUMBER(header->start_unix_ns), NUMBER(page_bytes()),
             NUMBER(header->flags), NUMBER(header->sample_bytes), NUMBER(header->forked_from),
             NUMBER(header->fork_cut.key), NUMBER(header->fork_cut.stream),
             NUMBER(header->fork_cut.offset), path_field(header->executable), arguments,
             path_field(header->allocator), NUMBER(header->obstacle), NUMBER(header->forking_tid)));
  return (size_t)(next - out);
}

size_t end_encode(uint8_t *out, const End *end) {
  Field moving = BYTES(end->moving, end->moving_count * sizeof *end->moving);
  uint8_t *next = put_record(
      out, RECORD_END,
      FIELDS(NUMBER(end->reason), NUMBER(end->status), NUMBER(end->error), NUMBER(end->time_ns),
             NUMBER(end->cut.key), NUMBER(end->cut.stream), NUMBER(end->cut.offset),
             NUMBER(end->peak_resident_bytes), path_field(end->program), NUMBER(end->obstacle),
             NUMBER(end->untraced_children), NUMBER(end->untraced_child_errno), moving));
  return (size_t)(next - out);
}
