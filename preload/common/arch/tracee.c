#include "common/arch/tracee.h"

#include "common/arch/syscall.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

uint64_t tracee_peek(int tid, uint64_t address) {
  uint64_t word = 0;
  sys(ptrace, PTRACE_PEEKDATA, tid, address, &word);
  return word;
}

bool cpu_poke(int tid, uint64_t address, const void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
    if (sys(ptrace, PTRACE_POKEDATA, tid, address + at, word)) return false;
  }
  return true;
}

/* A peek first makes the main stack grow. */
bool tracee_write_stack(int tid, uint64_t address, const void *data, size_t bytes) {
  tracee_peek(tid, address);
  return sys(process_vm_writev, tid, &((struct iovec){(void *)data, bytes}), 1,
             &((struct iovec){(void *)address, bytes}), 1, 0) == (long)bytes;
}

size_t tracee_read_set(int tid, int set, void *memory, size_t capacity) {
  struct iovec place = {memory, capacity};
  return sys(ptrace, PTRACE_GETREGSET, tid, set, &place) == 0 ? place.iov_len : 0;
}

bool tracee_write_set(int tid, int set, const void *memory, size_t bytes) {
  return sys(ptrace, PTRACE_SETREGSET, tid, set, &((struct iovec){(void *)memory, bytes})) == 0;
}

/* Go makes system calls on a goroutine's stack, which has no guard page and may be nearly used up.
 * A goroutine starts with its bounds. Go's own library repeats a call that was cut short. */
bool goroutine_has_room(int tid, uint64_t goroutine, uint64_t stack_pointer, uint64_t bytes) {
  uint64_t low = tracee_peek(tid, goroutine);
  uint64_t high = tracee_peek(tid, goroutine + sizeof low);
  return stack_pointer <= low || high <= stack_pointer || stack_pointer - low >= bytes;
}

long result_for_program(const Stop *stop) {
  return stop->cut.result == -RESTART_WITHOUT_HANDLER ? -EINTR : stop->cut.result;
}

uint64_t cpu_finisher(void) { return (uint64_t)finisher_signature; }

bool cpu_has_finisher(int tid, uint64_t finisher) {
  if (finisher % sizeof *finisher_signature) return false;
  for (size_t i = 0; i < SIGNATURE_WORDS; i++)
    if (tracee_peek(tid, finisher + i * sizeof(uint64_t)) != finisher_signature[i]) return false;
  return true;
}
