/* Notices a seccomp filter before it is installed. */
#ifndef HEAPLEDGER_HOOKS_SECCOMP_H
#define HEAPLEDGER_HOOKS_SECCOMP_H

#include <stdint.h>

/* Takes the first arguments of any call of prctl. */
void seccomp_inspect_prctl(uintptr_t option, uintptr_t mode, uintptr_t filter);

#endif
