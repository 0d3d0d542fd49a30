#include "pause_cpu.h"

#include "common/arch/syscall.h"
#include "registers.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <time.h>

enum { GO_REGISTER = 28, RESULT_REGISTER = 9, DOUBT_REGISTER = 10 };

/* struct ptrace_syscall_info, from Linux 5.3. */
typedef struct {
  uint8_t kind;
  uint64_t instruction, stack_pointer;
  Call call;
} CallInfo;

/* The result has replaced it in x0. The kernel has a copy, which it shows at a stop for seccomp, so
 * the stop is called one for a moment. To give the thread back its call's number, so that /proc
 * would show the arguments, overwrites that copy on recent kernels. */
static bool read_first_argument(int tid, uint64_t *argument) {
  enum { GET_CALL_INFO = 0x420e, SECCOMP_KIND = 3 };
  siginfo_t stop = {0};
  if (sys(ptrace, PTRACE_GETSIGINFO, tid, 0, &stop) != 0) return false;
  siginfo_t renamed = stop;
  renamed.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  CallInfo info = {0};
  sys(ptrace, PTRACE_SETSIGINFO, tid, 0, &renamed);
  sys(ptrace, GET_CALL_INFO, tid, sizeof info, &info);
  sys(ptrace, PTRACE_SETSIGINFO, tid, 0, &stop);
  *argument = info.call.argument[0];
  return info.kind == SECCOMP_KIND;
}

/* The calls that are never restarted after a handler: see signal(7). */
static bool fails_after_any_handler(const Call *call) {
  enum { EPOLL_PWAIT2 = 441 };
  static const int numbers[] = {
      SYS_ppoll,         SYS_pselect6,        SYS_epoll_pwait,    EPOLL_PWAIT2,
      SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_msgrcv,         SYS_msgsnd,
      SYS_semop,         SYS_semtimedop,      SYS_nanosleep,      SYS_clock_nanosleep,
      SYS_io_getevents,  SYS_io_pgetevents,   SYS_io_uring_enter, SYS_restart_syscall};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (numbers[i] == call->number) return true;
  return is_futex_wait(call) && call->argument[3];
}

bool cpu_read_stop(int tid, Stop *stop) {
  CpuRegisters r;
  if (!registers_read(tid, &r)) return false;
  int number = (int)r.regs[NUMBER_REGISTER];
  *stop = (Stop){r.sp, r.pc, .cut = {.call.number = NO_CALL, .result = (long)r.regs[0]}};
  Call *call = &stop->cut.call;
  memcpy(call->argument, r.regs, sizeof call->argument);
  PlaceInCall place = number < 0 ? OUTSIDE_CALL : place_in_call(tid, &r);
  if (place == BEFORE_CALL) {
    call->number = number;
    stop->instruction += SVC_BYTES;
    stop->cut.result = fails_after_any_handler(call) ? -RESTART_WITHOUT_HANDLER : -RESTART_FIRST;
  } else if (place == BEHIND_CALL && read_first_argument(tid, call->argument)) {
    call->number = number;
    stop->is_in_doubt = true;
  }
  return true;
}

#define SAVED(field) tracee_peek(tid, frame_below(stop->stack_pointer) + offsetof(WayBack, field))

/* Once the finisher has returned a count, to finish the call again does no harm, and an older frame
 * of its own must not keep us from it. A loan's return leaves another first argument. */
static bool is_finishers_count(int tid, const Stop *stop) {
  return (int)SAVED(signal_stack.ss_flags) == -1 && stop->cut.result >= 0 &&
         SAVED(cut.call.number) == (uint64_t)stop->cut.call.number &&
         SAVED(cut.call.argument[0]) == stop->cut.call.argument[0];
}

/* If the stop came during rt_sigreturn, the frame is still there. An older one that has all of the
 * same only lets the program see a result that a signal has given it there before. */
bool cpu_confirm_call(int tid, Stop *stop, const Call *seen) {
  if (memcmp(seen, &stop->cut.call, sizeof *seen) == 0) stop->is_in_doubt = false;
  if (!stop->is_in_doubt) return true;
  if (!has_usual_signal_frame(tid)) return false;
  return SAVED(registers.pc) != stop->instruction || SAVED(registers.sp) != stop->stack_pointer ||
         SAVED(registers.regs[0]) != (uint64_t)stop->cut.result || is_finishers_count(tid, stop);
}

static void set_place_and_x0(int tid, uint64_t instruction, uint64_t x0) {
  CpuRegisters r;
  if (!registers_read(tid, &r)) return;
  registers_go_to(&r, instruction);
  r.regs[0] = x0;
  registers_write(tid, &r);
}

void cpu_restart_call(int tid, const Stop *stop) {
  set_place_and_x0(tid, stop->instruction - SVC_BYTES, stop->cut.call.argument[0]);
}

void cpu_end_call(int tid, const Stop *stop, long result) {
  set_place_and_x0(tid, stop->instruction, (uint64_t)result);
}

static void set_register(int tid, int index, uint64_t value) {
  CpuRegisters r;
  if (!registers_read(tid, &r)) return;
  r.regs[index] = value;
  registers_write(tid, &r);
}

void cpu_set_argument(int tid, int index, uint64_t value) { set_register(tid, index, value); }

static bool has_relative_timeout(const Call *call) {
  if (call->number == SYS_futex)
    return (call->argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && call->argument[3];
  return call->number == SYS_nanosleep ||
         (call->number == SYS_clock_nanosleep && !(call->argument[1] & TIMER_ABSTIME));
}

void cpu_resume_sleep(int tid, const Call *call) {
  if (has_relative_timeout(call)) set_register(tid, NUMBER_REGISTER, SYS_restart_syscall);
}

static bool land(int tid, CpuRegisters *registers, uint64_t finisher, const char *landing) {
  registers_set_call(registers, &(Call){SYS_ppoll, {0, 0, label_in(finisher, no_time)}});
  registers_go_to(registers, label_in(finisher, landing));
  return registers_write(tid, registers);
}

bool cpu_tell_attempt(int tid, const Stop *stop) {
  uint64_t finisher = stop->instruction - label_in(0, attempt_return);
  if (!cpu_has_finisher(tid, finisher)) return false;
  long result = result_for_program(stop);
  CpuRegisters registers;
  if ((result >= 0 || result == -EINTR) && registers_read(tid, &registers)) {
    registers.regs[RESULT_REGISTER] = (uint64_t)result;
    registers.regs[DOUBT_REGISTER] = stop->is_in_doubt;
    land(tid, &registers, finisher, attempt_landing);
  }
  return true;
}

bool cpu_stack_has_room(int tid, const CpuRegisters *registers, uint64_t bytes) {
  return goroutine_has_room(tid, registers->regs[GO_REGISTER], registers->sp, bytes);
}

uint64_t enter_finisher_with(int tid, uint64_t finisher, const Stop *stop, WayBack *back) {
  back->cut = stop->cut;
  back->cut.result = result_for_program(stop);
  back->is_in_doubt = stop->is_in_doubt;
  back->registers.pc = stop->instruction;
  CpuRegisters registers = back->registers;
  registers.sp = frame_below(registers.sp);
  bool entered = cpu_poke(tid, registers.sp, back, sizeof *back) &&
                 land(tid, &registers, finisher, finisher_landing);
  return entered ? registers.sp + offsetof(WayBack, cut.waited_ns) : 0;
}

uint64_t cpu_enter_finisher(int tid, uint64_t finisher, const Stop *stop) {
  CpuRegisters registers;
  uint64_t blocked = 0;
  WayBack back;
  bool ready = registers_read(tid, &registers) && !has_guarded_stack(tid) &&
               cpu_stack_has_room(tid, &registers, FINISHER_STACK_BYTES) &&
               sys(ptrace, PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) == 0 &&
               way_back_fill(&back, tid, &registers, blocked);
  return ready ? enter_finisher_with(tid, finisher, stop, &back) : 0;
}

bool cpu_may_hide_shadow_stack(void) {
  enum { GUARDED_STACK_BIT = 32 };
  return getauxval(AT_HWCAP) >> GUARDED_STACK_BIT & 1;
}

/* The handler returns into the vDSO. */
void cpu_set_handler(int signal, void (*handler)(int), unsigned long flags) {
  struct {
    void (*handler)(int);
    unsigned long flags, restorer, mask;
  } action = {handler, flags, 0, 0};
  sys(rt_sigaction, signal, &action, NULL, sizeof action.mask);
}
