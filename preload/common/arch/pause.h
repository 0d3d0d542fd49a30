/* What pausing a thread, and finishing its system call, need of a CPU. Include pause_cpu.h.
 *
 * The *finisher* is an entry point in the paused process that calls finish_call(), and then returns
 * behind the thread's system call with every other register as it was. */
#ifndef HEAPLEDGER_ARCH_PAUSE_H
#define HEAPLEDGER_ARCH_PAUSE_H

#include "arch.h"
#include "common/arch/call.h"

#include <stddef.h>
#include <sys/user.h>

/* The start of each CPU's entries.c, from which the other labels there are counted. */
enum { SIGNATURE_WORDS = 2 };
extern __attribute__((visibility("hidden"))) const uint64_t finisher_signature[SIGNATURE_WORDS];
#define ARCH_LABEL(name) ".globl " #name "\n .hidden " #name "\n" #name ":\n"

/* Where one of our own labels is in the paused process. */
static inline uint64_t label_in(uint64_t finisher, const char *label) {
  return finisher + ((uint64_t)label - (uint64_t)finisher_signature);
}

/* ---- In the paused process ---- */

/* The address of this process's finisher. */
uint64_t cpu_finisher(void);

typedef struct {
  long result;
  bool paused; /* A pause ended the call or came just as it ended, and no signal handler ran. */
} Attempt;

/* Makes a system call for finish_call(). However often it is paused, the stack does not grow. */
Attempt cpu_attempt(const Call *call);

/* ---- In the tracer, of a thread that it has stopped ---- */

typedef struct {
  uint64_t stack_pointer, instruction;
  CutCall cut; /* Its number is NO_CALL unless the thread is on its way out of a system call. */
  /* It may as well be on its way back there from a signal handler, and then its first argument is
   * lost. Only the thread itself can tell, in the finisher. */
  bool is_in_doubt;
} Stop;

typedef struct user_regs_struct CpuRegisters;

bool cpu_read_stop(int tid, Stop *stop);
/* Settles the doubt as far as it can, given the call in which the thread was last seen asleep.
 * False if the result is not the stop's doing. */
bool cpu_confirm_call(int tid, Stop *stop, const Call *seen);
/* Writes whole words, even to pages that the process cannot write to. */
bool cpu_poke(int tid, uint64_t address, const void *data, size_t bytes);
/* False if the stack is known to end within so many bytes, with no guard page to tell. */
bool cpu_stack_has_room(int tid, const CpuRegisters *registers, uint64_t bytes);
/* Changes an argument of the call that is to be restarted. The program sees the new value. */
void cpu_set_argument(int tid, int index, uint64_t value);
/* Makes the call return that. */
void cpu_end_call(int tid, const Stop *stop, long result);
/* Makes a sleep that is to be restarted go on from where it was, if the kernel would not. */
void cpu_resume_sleep(int tid, const Call *call);

/* Whether the thread's memory has a finisher like ours there. After an exec it has not. */
bool cpu_has_finisher(int tid, uint64_t finisher);

/* Each of the next three takes effect in one step, and needs no tracer afterwards. If a signal
 * handler runs first, the call returns what it was about to, as it would have for that signal.
 * Where CPU_RESTARTS_BEFORE_STOP, that takes pause/rewind.h too. */

void cpu_restart_call(int tid, const Stop *stop);
/* If the stop is inside cpu_attempt(), makes that say `paused`, and returns true. */
bool cpu_tell_attempt(int tid, const Stop *stop);
/* Returns the address of the finisher's copy of `waited_ns`, or 0 if the stack has no room. */
uint64_t cpu_enter_finisher(int tid, uint64_t finisher, const Stop *stop);

/* Whether a thread may have a shadow stack that its status in /proc does not show. */
bool cpu_may_hide_shadow_stack(void);

/* Sets a signal handler without the C library, whose sigaction a sanitizer may have wrapped. */
void cpu_set_handler(int signal, void (*handler)(int), unsigned long flags);

#endif
