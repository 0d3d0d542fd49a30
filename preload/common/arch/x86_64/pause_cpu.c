#include "pause_cpu.h"

#include "common/arch/syscall.h"
#include "common/arch/tracee.h"
#include "entries.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <unistd.h>

bool cpu_read_stop(int tid, Stop *stop) {
  struct user_regs_struct r = {0};
  if (sys(ptrace, PTRACE_GETREGS, tid, 0, &r) != 0) return false;
  /* `syscall` leaves its return address in rcx. A thread that has since been sent to a signal
   * handler or to a landing still has the call's number. */
  bool leaves_call = (long)r.orig_rax >= 0 && r.rcx == r.rip;
  Call call = {leaves_call ? (long)r.orig_rax : NO_CALL, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
  *stop = (Stop){r.rsp, r.rip, .cut = {.call = call, .result = (long)r.rax}};
  return true;
}

bool cpu_confirm_call(int tid, Stop *stop, const Call *seen) {
  (void)tid, (void)seen;
  return !stop->is_in_doubt;
}

#define POKE(tid, name, value)                                                                     \
  (sys(ptrace, PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, name), value) == 0)

void cpu_end_call(int tid, const Stop *stop, long result) {
  (void)stop, (void)POKE(tid, rax, result);
}

void cpu_restart_call(int tid, const Stop *stop) {
  cpu_end_call(tid, stop, -RESTART_WITHOUT_HANDLER);
}

void cpu_resume_sleep(int tid, const Call *call) { (void)tid, (void)call; }

/* PTRACE_SETREGS is one step, even if the tracer is killed. But on gVisor's default platform it
 * wipes the vector registers of a thread in a system call. gVisor is known by having no pagemap. */
static bool write_landing(int tid, const struct user_regs_struct *r) {
  if (sys(faccessat, AT_FDCWD, "/proc/self/pagemap", F_OK) != -ENOENT)
    return sys(ptrace, PTRACE_SETREGS, tid, 0, r) == 0;
  return POKE(tid, r11, r->r11) && POKE(tid, rsp, r->rsp) && POKE(tid, rip, r->rip) &&
         POKE(tid, rax, r->rax);
}

static bool land(int tid, struct user_regs_struct *registers, uint64_t landing) {
  registers->rip = landing + LANDING_BYTES;
  registers->rax = (uint64_t)-RESTART_WITHOUT_HANDLER;
  return write_landing(tid, registers);
}

bool cpu_tell_attempt(int tid, const Stop *stop) {
  uint64_t finisher = stop->instruction - label_in(0, attempt_return);
  if (!cpu_has_finisher(tid, finisher)) return false;
  long result = result_for_program(stop);
  struct user_regs_struct registers = {0};
  if ((result >= 0 || result == -EINTR) && sys(ptrace, PTRACE_GETREGS, tid, 0, &registers) == 0) {
    registers.r11 = (uint64_t)result;
    land(tid, &registers, label_in(finisher, attempt_landing));
  }
  return true;
}

bool cpu_stack_has_room(int tid, const CpuRegisters *registers, uint64_t bytes) {
  return goroutine_has_room(tid, registers->r14, registers->rsp, bytes);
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

bool cpu_may_hide_shadow_stack(void) { return false; }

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
