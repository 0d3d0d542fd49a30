#include "registers.h"

#include <string.h>

enum { BRANCH_TYPE = 3 << 10 }; /* In pstate. */
enum { STREAMING_SET = 0x40b, MATRIX_SET = 0x40c, IS_LIVE = 1 };
#define SVC_INSTRUCTION 0xd4000001U

bool registers_read(int tid, CpuRegisters *registers) {
  *registers = (CpuRegisters){0};
  /* A 32-bit thread has fewer. */
  return tracee_read_set(tid, NT_PRSTATUS, registers, sizeof *registers) == sizeof *registers;
}

bool registers_write(int tid, const CpuRegisters *registers) {
  return tracee_write_set(tid, NT_PRSTATUS, registers, sizeof *registers);
}

void registers_go_to(CpuRegisters *registers, uint64_t instruction) {
  registers->pc = instruction;
  registers->pstate &= ~(uint64_t)BRANCH_TYPE;
}

void registers_set_call(CpuRegisters *registers, const Call *call) {
  memcpy(registers->regs, call->argument, sizeof call->argument);
  registers->regs[NUMBER_REGISTER] = (uint64_t)call->number;
}

uint64_t thread_pointer_of(int tid) {
  uint64_t pointer = 0;
  tracee_read_set(tid, NT_ARM_TLS, &pointer, sizeof pointer);
  return pointer;
}

/* An aligned word never reaches into a page that is not there. */
static bool is_svc(int tid, uint64_t address) {
  uint64_t lead = address % sizeof address;
  return (uint32_t)(tracee_peek(tid, address - lead) >> 8 * lead) == SVC_INSTRUCTION;
}

PlaceInCall place_in_call(int tid, const CpuRegisters *registers) {
  if (is_svc(tid, registers->pc)) return BEFORE_CALL;
  return is_svc(tid, registers->pc - SVC_BYTES) ? BEHIND_CALL : OUTSIDE_CALL;
}

/* The sets of SME begin as that of SVE does. */
typedef struct {
  uint32_t bytes, most_bytes;
  uint16_t length, most_length, flags, unused;
} SetHeader;

static SetHeader header_of(int tid, int set) {
  SetHeader header = {0};
  tracee_read_set(tid, set, &header, sizeof header);
  return header;
}

size_t sve_read(int tid, void *set, size_t capacity) {
  SetHeader header = header_of(tid, NT_ARM_SVE);
  if (!(header.flags & IS_LIVE)) return 0;
  size_t bytes = tracee_read_set(tid, NT_ARM_SVE, set, capacity / 16 * 16);
  return header.bytes < bytes ? header.bytes : bytes;
}

bool way_back_fill(WayBack *back, int tid, const CpuRegisters *registers,
                   uint64_t blocked_signals) {
  struct user_fpsimd_struct now = {0};
  if (!tracee_read_set(tid, NT_PRFPREG, &now, sizeof now)) return false;
  *back = (WayBack){.signal_stack.ss_flags = -1, /* Rejected, so the present one stays. */
                    .blocked_signals = blocked_signals,
                    .registers = *registers,
                    .vectors = {{FPSIMD_MAGIC, sizeof back->vectors}, now.fpsr, now.fpcr}};
  memcpy(back->vectors.vregs, now.vregs, sizeof now.vregs);
  return true;
}

bool has_guarded_stack(int tid) {
  enum { GUARDED_STACK_SET = 0x410, IS_ENABLED = 1 };
  uint64_t state[3] = {0};
  tracee_read_set(tid, GUARDED_STACK_SET, state, sizeof state);
  return state[0] & IS_ENABLED;
}

bool is_streaming(int tid) { return header_of(tid, STREAMING_SET).flags & IS_LIVE; }

bool has_live_matrix(int tid) { return header_of(tid, MATRIX_SET).bytes > sizeof(SetHeader); }

bool has_usual_signal_frame(int tid) {
  SetHeader vectors = header_of(tid, NT_ARM_SVE);
  return !has_live_matrix(tid) && !(vectors.flags & IS_LIVE && vectors.bytes > MOST_SVE_BYTES);
}
