/* The registers of a thread that ptrace has stopped, for the other files of this folder. */
#ifndef HEAPLEDGER_ARCH_REGISTERS_H
#define HEAPLEDGER_ARCH_REGISTERS_H

#include "common/arch/tracee.h"
#include "entries.h"

enum { NUMBER_REGISTER = 8, SVC_BYTES = 4, SVE_HEADER_BYTES = 16 };

bool registers_read(int tid, CpuRegisters *registers);
bool registers_write(int tid, const CpuRegisters *registers);
/* Sets where it goes on. That may be any instruction, whatever branch the thread has just taken. */
void registers_go_to(CpuRegisters *registers, uint64_t instruction);
/* Sets the number and the arguments. */
void registers_set_call(CpuRegisters *registers, const Call *call);

uint64_t thread_pointer_of(int tid);

/* The kernel has stepped back over a call that it will restart. Only the code shows either. */
typedef enum { OUTSIDE_CALL, BEFORE_CALL, BEHIND_CALL } PlaceInCall;
PlaceInCall place_in_call(int tid, const CpuRegisters *registers);

/* The set NT_ARM_SVE and its bytes, or 0 if the thread has no more than NT_PRFPREG shows. */
size_t sve_read(int tid, void *set, size_t capacity);

/* Whether it has a shadow stack (GCS), with which rt_sigreturn would refuse a frame of ours. */
bool has_guarded_stack(int tid);

/* Of SME. The first holds only between system calls. */
bool is_streaming(int tid);
bool has_live_matrix(int tid);
/* Whether the frame of a signal would have SIGNAL_FRAME_BYTES. */
bool has_usual_signal_frame(int tid);

/* All but what goes where the siginfo_t is. False if the thread is gone. */
bool way_back_fill(WayBack *back, int tid, const CpuRegisters *registers, uint64_t blocked_signals);

#endif
