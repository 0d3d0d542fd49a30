#include "pause_cpu.h"

#include "common/arch/syscall.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

/* What the tracer puts below the thread's red zone. */
typedef struct {
  CutCall cut;
  uint64_t flags, instruction;
} Frame;
static_assert(offsetof(Frame, cut.result) == 56 && offsetof(Frame, flags) == 72 &&
                  sizeof(Frame) + RED_ZONE_BYTES == 216,
              "as in the code below");

/* A landing is two entries. To restart a call, the kernel steps back over its two-byte instruction;
 * with RESTART_WITHOUT_HANDLER it does so only if no signal handler runs. So a thread that is put
 * at the second entry with that code arrives at the first, unless a handler has run. */
enum { LANDING_BYTES = 2, SIGNATURE_WORDS = 2 };
enum { FINISHER_STACK_BYTES = 1024 }; /* More than it needs, with the frame and the red zone. */

#pragma GCC visibility push(hidden)
extern const uint64_t finisher_signature[SIGNATURE_WORDS];
extern const char finisher_landing[], attempt_return[], attempt_landing[];
void return_from_handler(void);
#pragma GCC visibility pop

#define LOAD_ARGUMENTS(base)                                                                       \
  "mov 16(" base "), %rsi\n mov 24(" base "), %rdx\n mov 32(" base "), %r10\n"                     \
  "mov 40(" base "), %r8\n mov 48(" base "), %r9\n mov 8(" base "), %rdi\n"
/* Goes to `no_handler`, or else on. gVisor never steps back after a call that succeeded. */
#define LANDING(no_handler)                                                                        \
  ".byte 0xeb, " no_handler " - . - 1\n cmp $-514, %rax\n je " no_handler "\n"
#define LABEL(name) ".globl " #name "\n .hidden " #name "\n" #name ":\n"

/* The unwind rules let a cancellation, an exception or a debugger pass. */
// clang-format off
__asm__(".pushsection .text\n .balign 8\n"
        LABEL(finisher_signature)
        ".ascii \"hlfin001\"\n"
        ".long attempt_return - finisher_signature, attempt_landing - finisher_signature\n"
        ".cfi_startproc\n .cfi_def_cfa %rsp, 216\n .cfi_offset %rip, -136\n"
        LABEL(finisher_landing)
        LANDING("1f")
        "mov 56(%rsp), %rax\n jmp 2f\n"
        "1: mov %rsp, %rdi\n"
        ARCH_PUSH(rbp) ".cfi_rel_offset %rbp, 0\n mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
        "and $-16, %rsp\n call finish_call@PLT\n"
        "leave\n .cfi_def_cfa %rsp, 216\n .cfi_restore %rbp\n"
        "2:" LOAD_ARGUMENTS("%rsp")
        "mov 72(%rsp), %r11\n mov 80(%rsp), %rcx\n .cfi_register %rip, %rcx\n"
        ARCH_PUSH(r11) "popfq\n .cfi_adjust_cfa_offset -8\n"
        "lea 216(%rsp), %rsp\n .cfi_def_cfa_offset 0\n notrack jmp *%rcx\n"
        ".cfi_endproc\n"

        ".type cpu_attempt, @function\n" LABEL(cpu_attempt) ".cfi_startproc\n"
        "mov (%rdi), %rax\n" LOAD_ARGUMENTS("%rdi") "syscall\n"
        LABEL(attempt_return) "xor %edx, %edx\n ret\n"
        LABEL(attempt_landing)
        LANDING("3f")
        "mov %r11, %rax\n xor %edx, %edx\n ret\n"
        "3: mov %r11, %rax\n mov $1, %edx\n ret\n"
        ".cfi_endproc\n .size cpu_attempt, . - cpu_attempt\n"

        LABEL(return_from_handler) "mov $15, %eax\n syscall\n" /* rt_sigreturn */
        ".popsection");
// clang-format on

uint64_t cpu_finisher(void) { return (uint64_t)finisher_signature; }

/* Where one of our own labels is in the paused process. */
static uint64_t label_in(uint64_t finisher, const char *label) {
  return finisher + ((uint64_t)label - cpu_finisher());
}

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

bool cpu_tell_attempt(int tid, uint64_t finisher, const Stop *stop) {
  if (stop->instruction != label_in(finisher, attempt_return)) return false;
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
static bool is_at_end_of_goroutine(int tid, const struct user_regs_struct *registers) {
  uint64_t low = 0;
  uint64_t high = 0;
  sys(ptrace, PTRACE_PEEKDATA, tid, registers->r14, &low);
  sys(ptrace, PTRACE_PEEKDATA, tid, registers->r14 + sizeof low, &high);
  return low < registers->rsp && registers->rsp < high &&
         registers->rsp - low < FINISHER_STACK_BYTES;
}

uint64_t cpu_enter_finisher(int tid, uint64_t finisher, const Stop *stop) {
  struct user_regs_struct registers = {0};
  if (sys(ptrace, PTRACE_GETREGS, tid, 0, &registers) != 0) return 0;
  if (is_at_end_of_goroutine(tid, &registers)) return 0;
  union {
    Frame frame;
    uint64_t words[sizeof(Frame) / sizeof(uint64_t)];
  } copy = {{stop->cut, registers.eflags, registers.rip}};
  copy.frame.cut.result = result_for_program(stop);
  registers.rsp -= RED_ZONE_BYTES + sizeof(Frame);
  for (size_t i = 0; i < sizeof copy / sizeof *copy.words; i++)
    if (sys(ptrace, PTRACE_POKEDATA, tid, registers.rsp + i * sizeof(uint64_t), copy.words[i]))
      return 0;
  if (!land(tid, &registers, label_in(finisher, finisher_landing))) return 0;
  return registers.rsp + offsetof(Frame, cut.waited_ns);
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
