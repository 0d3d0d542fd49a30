#include "errand_cpu.h"

#include "common/arch/syscall.h"
#include "registers.h"
#include "scan_cpu.h"

#include <errno.h>
#include <string.h>

enum { WAY_BACK_REGISTER = 19 };

/* `vectors` has NT_PRFPREG, and then NT_ARM_SVE if that holds more. `vector_bytes` is of the
 * latter. */
enum { SVE_AT = sizeof(struct user_fpsimd_struct) };

/* A timed sleep that was stopped before is now a restart_syscall, which rt_sigreturn makes fail.
 * Its arguments are still there, and its number is in the `mov x8, #NUMBER` before the call. */
static uint64_t first_number(int tid, const CpuRegisters *r) {
  enum { MOST_INSTRUCTIONS = 8, NUMBER_SHIFT = 5 };
  uint64_t now = r->regs[NUMBER_REGISTER];
  if (now != SYS_restart_syscall || place_in_call(tid, r) != BEFORE_CALL) return now;
  for (uint64_t back = 1; back <= MOST_INSTRUCTIONS; back++) {
    uint32_t code = (uint32_t)tracee_peek(tid, r->pc - back * SVC_BYTES);
    uint16_t number = (uint16_t)(code >> NUMBER_SHIFT);
    if ((code & 0x7fe0001f) == 0x52800008 &&
        (number == SYS_futex || number == SYS_nanosleep || number == SYS_clock_nanosleep))
      return number;
  }
  return now;
}

static bool fill(WayBack *back, const SavedThread *saved, const CpuRegisters *registers) {
  if (!way_back_fill(back, saved->tid, registers, saved->blocked_signals)) return false;
  back->system_call = saved->system_call;
  back->sigreturn = saved->sigreturn;
  back->loan_bytes = saved->loan_bytes;
  return true;
}

/* ptrace and a signal's frame have the same layout behind their headers. */
static bool write_sve(const SavedThread *saved) {
  enum { LENGTH_AT = 8 };
  const unsigned char *set = saved->vectors + SVE_AT;
  struct sve_context context = {.head.magic = SVE_MAGIC};
  memcpy(&context.vl, set + LENGTH_AT, sizeof context.vl);
  size_t bytes = SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(context.vl));
  context.head.size = (bytes + STACK_ALIGNMENT - 1) & -STACK_ALIGNMENT;
  uint64_t at = saved->way_back + offsetof(WayBack, end);
  return tracee_write_stack(saved->tid, at, &context, sizeof context) &&
         tracee_write_stack(saved->tid, at + sizeof context, set + SVE_HEADER_BYTES,
                            bytes - sizeof context) &&
         tracee_write_stack(saved->tid, at + context.head.size, &(uint64_t){0}, sizeof(uint64_t));
}

static bool write_way_back(SavedThread *saved) {
  int tid = saved->tid;
  WayBack back;
  if (!fill(&back, saved, &saved->registers)) return false;
  back.registers.regs[NUMBER_REGISTER] = first_number(tid, &saved->registers);
  saved->way_back = frame_below(saved->registers.sp);
  uint64_t lowest = saved->registers.sp - FINISHER_STACK_BYTES - sizeof back;
  return cpu_stack_has_room(tid, &saved->registers, saved->registers.sp - lowest) &&
         tracee_write_stack(tid, lowest, back.end, sizeof back.end) &&
         tracee_write_stack(tid, saved->way_back, &back, sizeof back) &&
         (!saved->vector_bytes || write_sve(saved));
}

long cpu_save(SavedThread *saved) {
  int tid = saved->tid;
  if (!tracee_read_set(tid, NT_PRSTATUS, &saved->registers, sizeof saved->registers)) return -ESRCH;
  if (!registers_read(tid, &saved->registers) || has_guarded_stack(tid) || is_streaming(tid))
    return -ENOTSUP;
  if (!tracee_read_set(tid, NT_PRFPREG, saved->vectors, SVE_AT)) return -ESRCH;
  saved->vector_bytes = sve_read(tid, saved->vectors + SVE_AT, sizeof saved->vectors - SVE_AT);
  if (saved->vector_bytes > MOST_SVE_BYTES) return -ENOTSUP;
  return write_way_back(saved) ? 0 : -ENOSPC;
}

bool cpu_restore(const SavedThread *saved) {
  int tid = saved->tid;
  bool vectors = saved->vector_bytes ? tracee_write_set(tid, NT_ARM_SVE, saved->vectors + SVE_AT,
                                                        saved->vector_bytes)
                                     : tracee_write_set(tid, NT_PRFPREG, saved->vectors, SVE_AT);
  return vectors && registers_write(tid, &saved->registers);
}

/* A `ret` from there restores the thread. */
static CpuRegisters registers_at(const SavedThread *saved, uint64_t instruction) {
  CpuRegisters registers = saved->registers;
  registers_go_to(&registers, instruction);
  registers.sp = saved->way_back;
  registers.regs[REGISTER_LINK] = saved->sigreturn;
  return registers;
}

bool cpu_start_system_call(const SavedThread *saved, const Call *call) {
  CpuRegisters registers = registers_at(saved, saved->system_call);
  registers_set_call(&registers, call);
  return registers_write(saved->tid, &registers);
}

bool cpu_start_visit(const SavedThread *saved, uint64_t loan, uint64_t visit) {
  CpuRegisters registers = registers_at(saved, label_in(loan, visit_entry));
  registers.regs[0] = visit;
  registers.regs[WAY_BACK_REGISTER] = saved->way_back;
  registers.sp = visit & -STACK_ALIGNMENT;
  return registers_write(saved->tid, &registers);
}

uint64_t cpu_enter_lent_finisher(const SavedThread *saved, uint64_t loan, const Stop *stop) {
  WayBack back;
  return fill(&back, saved, &saved->registers) ? enter_finisher_with(saved->tid, loan, stop, &back)
                                               : 0;
}

bool cpu_prepare_clone(const SavedThread *saved, uint64_t flags, Call *call) {
  CpuRegisters leaving = registers_at(saved, saved->system_call);
  registers_set_call(&leaving, &(Call){.number = SYS_exit_group});
  WayBack way_out;
  if (!fill(&way_out, saved, &leaving)) return false;
  way_out.blocked_signals = UINT64_MAX;
  uint64_t stack = saved->way_back - sizeof way_out;
  *call = (Call){SYS_clone, {flags, stack}};
  return tracee_write_stack(saved->tid, stack, &way_out, sizeof way_out);
}

/* DWARF has them in the kernel's order. */
bool cpu_read_registers(int tid, Registers *registers) {
  CpuRegisters r;
  if (!registers_read(tid, &r)) return false;
  memcpy(registers, &r, sizeof *registers);
  return true;
}

/* A system call and rt_sigreturn leave the matrix as it is, but a function need not. */
bool cpu_may_call_libc(int tid) {
  if (has_live_matrix(tid)) return false;
  uint64_t pointer = thread_pointer_of(tid);
  for (uint64_t depth = DESCRIPTOR_LEAST_DEPTH; pointer && depth <= DESCRIPTOR_MOST_DEPTH;
       depth += DESCRIPTOR_ALIGNMENT)
    if (tracee_peek(tid, pointer - depth + DESCRIPTOR_SELF_OFFSET) ==
        pointer - depth + DESCRIPTOR_SELF_TARGET)
      return true;
  return false;
}
