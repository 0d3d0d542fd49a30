#include "pause_cpu.h"

#include "common/arch/syscall.h"
#include "entries.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

uint64_t cpu_finisher(void) { return (uint64_t)finisher_signature; }

bool cpu_read_stop(int tid, Stop *stop) {
  struct user_regs_struct r = {0};
  if (sys(ptrace, PTRACE_GETREGS, tid, 0, &r) != 0) return false;
  /* `syscall` leaves its return address in rcx. A thread that has since been sent to a signal
   * handler or to a landing still has the call's number. */
  bool leaves_call = (long)r.orig_rax >= 0 && r.rcx == r.rip;
  Call call = {leaves_call ? (long)r.orig_rax : NO_CALL, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
  *stop = (Stop){r.rsp, r.rip, {.call = call, .result = (long)r.rax}};
  return true;
}

bool cpu_has_finisher(int tid, uint64_t finisher) {
  for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
    uint64_t word = 0;
    sys(ptrace, PTRACE_PEEKTEXT, tid, finisher + i * sizeof word, &word);
    if (word != finisher_signature[i]) return false;
  }
  return true;
}

#define POKE(tid, name, value)                                                                     \
  (sys(ptrace, PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, name), value) == 0)

void cpu_restart_call(int tid) { (void)POKE(tid, rax, -RESTART_WITHOUT_HANDLER); }

/* PTRACE_SETREGS is one step, even if the tracer is killed. But on gVisor's default platform it
 * wipes the vector registers of a thread in a system call. gVisor is known by having no pagemap. */
static bool write_landing(int tid, const struct user_regs_struct *r) {
  if (sys(faccessat, AT_FDCWD, "/proc/self/pagemap", F_OK) != -ENOENT)
    return sys(ptrace, PTRACE_SETREGS, tid, 0, r) == 0;
  return POKE(tid, r11, r->r11) && POKE(tid, rsp, r->rsp) && POKE(tid, rip, r->rip) &&
         POKE(tid, rax, r->rax);
}

static long result_for_program(const Stop *stop) {
  return stop->cut.result == -RESTART_WITHOUT_HANDLER ? -EINTR : stop->cut.result;
}

static bool land(int tid, struct user_regs_struct *registers, uint64_t landing) {
  registers->rip = landing + LANDING_BYTES;
  registers->rax = (uint64_t)-RESTART_WITHOUT_HANDLER;
  return write_landing(tid, registers);
}

bool cpu_tell_attempt(int tid, const Stop *stop) {
  uint64_t finisher = stop->instruction - label_in(0, attempt_return);
  if (finisher % sizeof *finisher_signature || !cpu_has_finisher(tid, finisher)) return false;
  long result = result_for_program(stop);
  struct user_regs_struct registers = {0};
  if ((result >= 0 || result == -EINTR) && sys(ptrace, PTRACE_GETREGS, tid, 0, &registers) == 0) {
    registers.r11 = (uint64_t)result;
    land(tid, &registers, label_in(finisher, attempt_landing));
  }
  return true;
}

/* Go makes system calls on a goroutine's stack, which has no guard page and may be nearly used up.
 * r14 then points to its bounds. Go's own library repeats a call that was cut short. */
bool cpu_stack_has_room(int tid, const CpuRegisters *registers, uint64_t bytes) {
  uint64_t low = 0;
  uint64_t high = 0;
  sys(ptrace, PTRACE_PEEKDATA, tid, registers->r14, &low);
  sys(ptrace, PTRACE_PEEKDATA, tid, registers->r14 + sizeof low, &high);
  return registers->rsp <= low || high <= registers->rsp || registers->rsp - low >= bytes;
}

bool cpu_poke(int tid, uint64_t address, const void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
    if (sys(ptrace, PTRACE_POKEDATA, tid, address + at, word)) return false;
  }
  return true;
}

uint64_t cpu_enter_finisher_as(int tid, uint64_t finisher, const Stop *stop, CpuRegisters from) {
  Frame frame = {stop->cut, from.eflags, from.rip};
  frame.cut.result = result_for_program(stop);
  from.rsp -= RED_ZONE_BYTES + sizeof frame;
  bool entered = cpu_poke(tid, from.rsp, &frame, sizeof frame) &&
                 land(tid, &from, label_in(finisher, finisher_landing));
  return entered ? from.rsp + offsetof(Frame, cut.waited_ns) : 0;
}

uint64_t cpu_enter_finisher(int tid, uint64_t finisher, const Stop *stop) {
  CpuRegisters registers = {0};
  if (sys(ptrace, PTRACE_GETREGS, tid, 0, &registers) != 0) return 0;
  if (!cpu_stack_has_room(tid, &registers, FINISHER_STACK_BYTES)) return 0;
  return cpu_enter_finisher_as(tid, finisher, stop, registers);
}

void cpu_set_argument(int tid, int index, uint64_t value) {
#define AT(name) offsetof(CpuRegisters, name)
  static const size_t PLACES[] = {AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9)};
  sys(ptrace, PTRACE_POKEUSER, tid, PLACES[index], value);
}

void cpu_set_handler(int signal, void (*handler)(int), unsigned long flags) {
  enum { HAS_RESTORER = 0x04000000 };
  struct {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
  } action = {handler, flags | HAS_RESTORER, return_from_handler, 0};
  sys(rt_sigaction, signal, &action, NULL, sizeof action.mask);
}
