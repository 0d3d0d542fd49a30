/* Hooked functions whose behaviour depends on the glibc that their caller was linked with. */
#ifndef HEAPLEDGER_ARCH_GLIBC_VERSIONS_H
#define HEAPLEDGER_ARCH_GLIBC_VERSIONS_H

/* glibc came to aarch64 after posix_spawn had changed. */
#define SPAWN_VERSION "GLIBC_2.17"
#define SPAWN_OLD_VERSION SPAWN_VERSION
#define IF_SPAWN_HAS_OLD_VERSION(...)

/* The old one runs the destructors of thread-local objects. */
#define QUICK_EXIT_OLD_VERSION "GLIBC_2.17"
#define QUICK_EXIT_VERSION "GLIBC_2.24"

#endif
