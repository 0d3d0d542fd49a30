#include "errand_cpu.h"

#include "common/arch/syscall.h"
#include "common/arch/tracee.h"
#include "entries.h"
#include "scan_cpu.h"

#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

enum { USER_CODE_SEGMENT = 0x33, SHADOW_STACK_REGISTERS = 0x204, SYSCALL_BYTES = 2 };
enum { FRAME_HAS_XSAVE = 1, FRAME_HAS_STACK_SEGMENT = 2 };

/* The layout that XSAVE writes. */
enum { SOFTWARE_AT = 464, LEGACY_BYTES = 512, XSAVE_LEAST_BYTES = 576, XSAVE_ALIGNMENT = 64 };
enum { XSAVE_LEAF = 0xd, FIRST_EXTENDED = 2, TILE_DATA = 18 };

static bool has_shadow_stack(int tid) {
  uint64_t pointer = 0;
  return tracee_read_set(tid, SHADOW_STACK_REGISTERS, &pointer, sizeof pointer);
}

static int vector_set(const SavedThread *saved) {
  return saved->vector_bytes > LEGACY_BYTES ? NT_X86_XSTATE : NT_PRFPREG;
}

static bool read_vectors(SavedThread *saved) {
  saved->vector_bytes =
      tracee_read_set(saved->tid, NT_X86_XSTATE, saved->vectors, sizeof saved->vectors)
          ?: tracee_read_set(saved->tid, NT_PRFPREG, saved->vectors, sizeof saved->vectors);
  return saved->vector_bytes;
}

static uint64_t vector_word(const SavedThread *saved, size_t at) {
  uint64_t word;
  memcpy(&word, saved->vectors + at, sizeof word);
  return word;
}

/* rt_sigreturn takes no more than a signal would have saved, which leaves out unused AMX tiles. */
static struct _fpx_sw_bytes describe_vectors(const SavedThread *saved) {
  if (vector_set(saved) != NT_X86_XSTATE)
    return (struct _fpx_sw_bytes){.xstate_size = LEGACY_BYTES};
  uint64_t unused_tiles = ~vector_word(saved, LEGACY_BYTES) & UINT64_C(1) << TILE_DATA;
  uint64_t features = vector_word(saved, SOFTWARE_AT) & ~unused_tiles;
  uint32_t end = XSAVE_LEAST_BYTES;
  for (unsigned feature = FIRST_EXTENDED; features >> feature; feature++) {
    unsigned bytes = 0, offset = 0, unused = 0; // NOLINT(readability-isolate-declaration)
    if (features >> feature & 1) __cpuid_count(XSAVE_LEAF, feature, bytes, offset, unused, unused);
    if (offset + bytes > end) end = offset + bytes;
  }
  return (struct _fpx_sw_bytes){.magic1 = FP_XSTATE_MAGIC1,
                                .extended_size = end + FP_XSTATE_MAGIC2_SIZE,
                                .xstate_bv = features,
                                .xstate_size = end};
}

/* From 2.41, glibc makes all of these in one place, and passes 0 for the arguments that they lack.
 * It returns 0 for what could be either of two. */
static uint32_t sleep_by_arguments(const CpuRegisters *r) {
  enum { LOWEST_ADDRESS = 4096 };
  if ((long)r->rdi >= LOWEST_ADDRESS) return r->r10 ? SYS_futex : SYS_poll;
  return (long)r->rdx > INT32_MAX ? SYS_clock_nanosleep : 0;
}

/* A timed sleep that was stopped before is now a restart_syscall. Its arguments are still there,
 * and its number is usually in the `mov $NUMBER, %eax` before the instruction at `call`. */
static uint64_t first_number(int tid, const CpuRegisters *r, uint64_t present, uint64_t call) {
  enum { MOV_TO_EAX = 0xb8, MOV_BYTES = 5 };
  static const uint8_t IN_SYSCALL_CANCEL[MOV_BYTES] = {0x4c, 0x89, 0x5c, 0x24, 0x08};
  static const uint8_t SYSCALL[SYSCALL_BYTES] = {0x0f, 0x05};
  uint8_t code[sizeof(long)] = {0};
  if (present == SYS_restart_syscall) sys(ptrace, PTRACE_PEEKTEXT, tid, call - MOV_BYTES, code);
  if (__builtin_memcmp(code + MOV_BYTES, SYSCALL, SYSCALL_BYTES) != 0) return present;
  uint32_t number = 0;
  if (code[0] == MOV_TO_EAX) __builtin_memcpy(&number, code + 1, sizeof number);
  if (__builtin_memcmp(code, IN_SYSCALL_CANCEL, MOV_BYTES) == 0) number = sleep_by_arguments(r);
  bool sleeps = number == SYS_poll || number == SYS_futex || number == SYS_nanosleep ||
                number == SYS_clock_nanosleep;
  return sleeps ? number : present;
}

/* rt_sigreturn restarts no call, and forgets how far a sleep has got. So the call is made anew.
 * A thread that has hardly run since its last stop may already be set to restart it. */
static struct sigcontext context_of(int tid, const CpuRegisters *r) {
  bool restarts = (long)r->orig_rax >= 0 && -r->rax >= RESTART_FIRST && -r->rax <= RESTART_BY_BLOCK;
  uint64_t next = restarts ? r->rip - SYSCALL_BYTES : r->rip;
  // clang-format off
  return (struct sigcontext){
      .r8 = r->r8, .r9 = r->r9, .r10 = r->r10, .r11 = r->r11, .r12 = r->r12, .r13 = r->r13,
      .r14 = r->r14, .r15 = r->r15, .rdi = r->rdi, .rsi = r->rsi, .rbp = r->rbp, .rbx = r->rbx,
      .rdx = r->rdx, .rcx = r->rcx, .rsp = r->rsp, .eflags = r->eflags,
      .cs = (unsigned short)r->cs, .__pad0 = (unsigned short)r->ss,
      .rax = first_number(tid, r, restarts ? r->orig_rax : r->rax, next), .rip = next};
  // clang-format on
}

static WayBack way_back_to(const SavedThread *saved, const CpuRegisters *registers) {
  return (WayBack){.sigreturn = saved->sigreturn,
                   .flags = FRAME_HAS_XSAVE | FRAME_HAS_STACK_SEGMENT,
                   .system_call = saved->system_call,
                   .signal_stack.ss_flags = -1, /* Rejected, so the present one stays. */
                   .registers = context_of(saved->tid, registers),
                   .blocked_signals = saved->blocked_signals,
                   .loan_bytes = saved->loan_bytes};
}

static bool write_way_back(SavedThread *saved) {
  static const uint32_t END_MARK = FP_XSTATE_MAGIC2;
  int tid = saved->tid;
  struct _fpx_sw_bytes layout = describe_vectors(saved);
  uint64_t top = saved->registers.rsp;
  uint64_t vectors =
      (top - RED_ZONE_BYTES - layout.xstate_size - sizeof END_MARK) & -XSAVE_ALIGNMENT;
  WayBack back = way_back_to(saved, &saved->registers);
  back.registers.__fpstate_word = vectors;
  saved->way_back = vectors - sizeof back;
  uint64_t lowest = saved->way_back - FINISHER_STACK_BYTES;
  return cpu_stack_has_room(tid, &saved->registers, top - lowest) &&
         tracee_write_stack(tid, lowest, &END_MARK, sizeof END_MARK) &&
         tracee_write_stack(tid, vectors, saved->vectors, layout.xstate_size) &&
         tracee_write_stack(tid, vectors + SOFTWARE_AT, &layout, sizeof layout) &&
         tracee_write_stack(tid, vectors + layout.xstate_size, &END_MARK, sizeof END_MARK) &&
         tracee_write_stack(tid, saved->way_back, &back, sizeof back);
}

long cpu_save(SavedThread *saved) {
  if (sys(ptrace, PTRACE_GETREGS, saved->tid, 0, &saved->registers) != 0 || !read_vectors(saved))
    return -ESRCH;
  if (saved->registers.cs != USER_CODE_SEGMENT || has_shadow_stack(saved->tid)) return -ENOTSUP;
  return write_way_back(saved) ? 0 : -ENOSPC;
}

static bool set_registers(const SavedThread *saved, const CpuRegisters *registers) {
  return sys(ptrace, PTRACE_SETREGS, saved->tid, 0, registers) == 0;
}

static bool restore_vectors(const SavedThread *saved) {
  return tracee_write_set(saved->tid, vector_set(saved), saved->vectors, saved->vector_bytes);
}

/* The second time is for gVisor, where setting the other registers wipes the vectors. */
bool cpu_restore(const SavedThread *saved) {
  return restore_vectors(saved) && set_registers(saved, &saved->registers) &&
         restore_vectors(saved);
}

static CpuRegisters registers_at(const SavedThread *saved, uint64_t instruction) {
  CpuRegisters registers = saved->registers;
  registers.rip = instruction;
  registers.rsp = saved->way_back;
  return registers;
}

bool cpu_start_system_call(const SavedThread *saved, const Call *call) {
  CpuRegisters r = registers_at(saved, saved->system_call);
  const uint64_t *argument = call->argument;
  r.orig_rax = (uint64_t)NO_CALL;
  r.rax = (uint64_t)call->number;
  r.rdi = argument[0];
  r.rsi = argument[1];
  r.rdx = argument[2];
  r.r10 = argument[3];
  r.r8 = argument[4];
  r.r9 = argument[5];
  return set_registers(saved, &r);
}

bool cpu_start_visit(const SavedThread *saved, uint64_t loan, uint64_t visit) {
  enum { DIRECTION_FLAG = 0x400, STACK_ALIGNMENT = 16 };
  CpuRegisters r = registers_at(saved, label_in(loan, visit_entry));
  r.orig_rax = (uint64_t)NO_CALL;
  r.eflags &= ~(uint64_t)DIRECTION_FLAG;
  r.rbx = saved->way_back;
  r.rdi = visit;
  r.rsp = visit & -STACK_ALIGNMENT;
  return set_registers(saved, &r);
}

/* The finisher makes the call, so the way back must lead behind it. */
uint64_t cpu_enter_lent_finisher(const SavedThread *saved, uint64_t loan, const Stop *stop) {
  uint64_t place = saved->way_back + offsetof(WayBack, registers.rip);
  if (!cpu_poke(saved->tid, place, &stop->instruction, sizeof stop->instruction)) return 0;
  return cpu_enter_finisher_as(saved->tid, loan, stop,
                               registers_at(saved, label_in(loan, loan_return)));
}

bool cpu_prepare_clone(const SavedThread *saved, uint64_t flags, Call *call) {
  CpuRegisters leaving = registers_at(saved, saved->system_call);
  leaving.orig_rax = (uint64_t)NO_CALL;
  leaving.rax = SYS_exit_group;
  leaving.rdi = 0;
  WayBack way_out = way_back_to(saved, &leaving);
  way_out.blocked_signals = UINT64_MAX;
  uint64_t stack = saved->way_back - sizeof way_out;
  *call = (Call){SYS_clone, {flags, stack}};
  return tracee_write_stack(saved->tid, stack, &way_out, sizeof way_out);
}

bool cpu_read_registers(int tid, Registers *registers) {
  CpuRegisters r = {0};
  if (sys(ptrace, PTRACE_GETREGS, tid, 0, &r) != 0) return false;
  *registers = (Registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
                            r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}};
  return true;
}

bool cpu_may_call_libc(int tid) {
  CpuRegisters r = {0};
  uint64_t self = 0;
  sys(ptrace, PTRACE_GETREGS, tid, 0, &r);
  sys(ptrace, PTRACE_PEEKDATA, tid, r.fs_base + DESCRIPTOR_SELF_OFFSET, &self);
  return self && self == r.fs_base;
}
