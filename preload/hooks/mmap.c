/* Memory that the program takes from the kernel itself. glibc's own calls do not come here. */
#include "common/os/sys.h"
#include "divert/diverted.h"
#include "events/events.h"
#include "events/owners.h"
#include "events/pause.h"
#include "host/host.h"
#include "lifecycle/start.h"
#include "stack/generated.h"
#include "stack/runtimes.h"
#include "state/sandbox.h"

#include <stdarg.h>
#include <string.h>

static Stream *enter(void) {
  if (this_thread.internal) return NULL;
  return stream_enter_quickly() ?: stream_start_and_enter();
}

/* Follows a stream_prepare() from before the real call, whose key it keeps. */
static void put_unmap(Stream *stream, Span range, Caller caller) {
  if (has_generated_code) generated_forget(range);
  stream_put_release(stream, caller, RECORD_UNMAP,
                     FIELDS(NUMBER(range.start), NUMBER(range.bytes)));
}

static void put_map(Stream *stream, Span range, int protection, uint32_t flags, Caller caller) {
  bool by_allocator = flags & MAPPED_ARENA || span_has(host.allocator, caller_address(caller)) ||
                      span_has(host.recorder, caller_address(caller)) ||
                      diverted_is_mapping_call(caller_address(caller));
  /* Go reserves a gigabyte as it starts, and maps each part again before it uses it. */
  bool is_go_reservation = flags & MAPPED_BY_GO && protection == PROT_NONE;
  Field fields[] = {NUMBER(range.start), NUMBER(range.bytes), NUMBER(protection),
                    NUMBER(flags | (by_allocator ? MAPPED_BY_ALLOCATOR : 0))};
  if (has_generated_code) generated_forget(range);
  if (!stream_prepare(stream)) return;
  if (by_allocator)
    stream_put(stream, RECORD_MAP, fields, COUNT_OF(fields));
  else if (is_paused() || is_go_reservation)
    put_unmap(stream, range, caller); /* It still ends whatever the range held. */
  else
    stream_put_with_stack(stream, caller, RECORD_MAP, fields, COUNT_OF(fields));
}

/* With cgo, Go's runtime maps its memory through one C function. */
static bool is_for_go(Caller caller) {
  if (!go_module_count) return false;
  StepRule rule = rules_get(caller_address(caller));
  if (!(rule.kind & RULE_IS_SIMPLE)) return false;
  const uintptr_t *base = rule.kind == RULE_FROM_SP ? caller_sp(caller) : (const void *)caller.bp;
  const uintptr_t *slot = base + rule.words - 1;
  return sys_is_readable((uintptr_t)slot) &&
         strcmp(runtimes_go_function(arch_unsigned(*slot) - 1).name, "runtime.callCgoMmap") == 0;
}

ALWAYS_INLINE void *map(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset,
                        Caller caller) {
  Stream *stream = enter();
  void *start = real.mmap(hint, bytes, protection, flags, fd, offset);
  if (!stream) return start;
  uint32_t kind =
      (flags & MAP_ANONYMOUS ? 0 : MAPPED_FILE) | (flags & MAP_SHARED ? MAPPED_SHARED : 0) |
      (is_for_go(caller) ? MAPPED_BY_GO : 0) | (this_thread.maps_arena ? MAPPED_ARENA : 0);
  if (start != MAP_FAILED)
    put_map(stream, (Span){(uintptr_t)start, page_up(bytes)}, protection, kind, caller);
  stream_leave(stream);
  return start;
}

EXPORT void *mmap(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset) {
  return map(hint, bytes, protection, flags, fd, offset, THIS_CALLER());
}

EXPORT void *mmap64(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset) {
  return map(hint, bytes, protection, flags, fd, offset, THIS_CALLER());
}

EXPORT int munmap(void *start, size_t bytes) {
  Stream *stream = enter();
  bool prepared = stream && stream_prepare(stream);
  int result = real.munmap(start, bytes);
  if (prepared && result == 0)
    put_unmap(stream, (Span){(uintptr_t)start, page_up(bytes)}, THIS_CALLER());
  if (stream) stream_leave(stream);
  return result;
}

EXPORT void *mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
  va_end(rest);

  Stream *stream = enter();
  bool prepared = stream && stream_prepare(stream);
  void *start = real.mremap(old, old_bytes, bytes, flags, wanted);
  if (prepared && start != MAP_FAILED) {
    bool moved = old_bytes && !(flags & MREMAP_DONTUNMAP);
    uint32_t kind = moved ? MAPPED_AGAIN : old_bytes ? 0 : MAPPED_SHARED;
    if (moved) put_unmap(stream, (Span){(uintptr_t)old, page_up(old_bytes)}, THIS_CALLER());
    put_map(stream, (Span){(uintptr_t)start, page_up(bytes)}, PROT_READ | PROT_WRITE, kind,
            THIS_CALLER());
  }
  if (stream) stream_leave(stream);
  return start;
}

/* 0 if it may not be asked for. */
static size_t segment_bytes(int id) {
  struct shmid_ds status = {0};
  if (!sandbox_forbids_shmctl()) sys(shmctl, id, IPC_STAT, &status);
  return page_up(status.shm_segsz);
}

EXPORT void *shmat(int id, const void *hint, int flags) {
  Stream *stream = enter();
  void *start = real.shmat(id, hint, flags);
  if (!stream) return start;
  if (start != MAP_FAILED)
    put_map(stream, (Span){(uintptr_t)start, segment_bytes(id)},
            flags & SHM_RDONLY ? PROT_READ : PROT_READ | PROT_WRITE, MAPPED_SHARED, THIS_CALLER());
  stream_leave(stream);
  return start;
}

EXPORT int shmdt(const void *start) {
  Stream *stream = enter();
  bool prepared = stream && stream_prepare(stream);
  int result = real.shmdt(start);
  if (prepared && result == 0)
    stream_put_release(stream, THIS_CALLER(), RECORD_UNMAP_SEGMENT,
                       FIELDS(NUMBER((uintptr_t)start)));
  if (stream) stream_leave(stream);
  return result;
}

static void put_break(Stream *stream, uintptr_t before, uintptr_t after, Caller caller) {
  if (after > before)
    put_map(stream, (Span){before, after - before}, PROT_READ | PROT_WRITE, MAPPED_BREAK, caller);
  else if (after < before)
    put_unmap(stream, (Span){after, before - after}, caller);
}

EXPORT void *sbrk(intptr_t increment) {
  Stream *stream = enter();
  bool prepared = stream && stream_prepare(stream);
  void *before = real.sbrk(increment);
  if (prepared && (intptr_t)before != -1)
    put_break(stream, (uintptr_t)before, (uintptr_t)before + increment, THIS_CALLER());
  if (stream) stream_leave(stream);
  return before;
}

EXPORT int brk(void *after) {
  Stream *stream = enter();
  bool prepared = stream && stream_prepare(stream);
  uintptr_t before = prepared ? (uintptr_t)sys(brk, 0) : 0;
  int result = real.brk(after);
  if (prepared && result == 0 && after) put_break(stream, before, (uintptr_t)after, THIS_CALLER());
  if (stream) stream_leave(stream);
  return result;
}
