/* What each CPU's files do alike to a thread that ptrace has stopped. */
#ifndef HEAPLEDGER_ARCH_TRACEE_H
#define HEAPLEDGER_ARCH_TRACEE_H

#include "common/arch/pause.h"

/* 0 if it cannot be read. */
uint64_t tracee_peek(int tid, uint64_t address);
/* Unlike cpu_poke(), this stops at a guard page. */
bool tracee_write_stack(int tid, uint64_t address, const void *data, size_t bytes);

/* `set` is a kind of ELF note, such as NT_PRFPREG. Returns the bytes that it read, or 0. */
size_t tracee_read_set(int tid, int set, void *memory, size_t capacity);
bool tracee_write_set(int tid, int set, const void *memory, size_t bytes);

/* As cpu_stack_has_room(), given the register in which Go keeps the goroutine. */
bool goroutine_has_room(int tid, uint64_t goroutine, uint64_t stack_pointer, uint64_t bytes);

/* What the call is to return if a signal handler runs. */
long result_for_program(const Stop *stop);

#endif
