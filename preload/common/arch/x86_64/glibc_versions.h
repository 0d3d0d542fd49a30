/* Hooked functions whose behaviour depends on the glibc that their caller was linked with. */
#ifndef HEAPLEDGER_ARCH_GLIBC_VERSIONS_H
#define HEAPLEDGER_ARCH_GLIBC_VERSIONS_H

/* The old ones hand a file with no "#!" to the shell, where the new ones fail. */
#define SPAWN_OLD_VERSION "GLIBC_2.2.5"
#define SPAWN_VERSION "GLIBC_2.15"
#define IF_SPAWN_HAS_OLD_VERSION(...) __VA_ARGS__

/* The old one runs the destructors of thread-local objects. */
#define QUICK_EXIT_OLD_VERSION "GLIBC_2.10"
#define QUICK_EXIT_VERSION "GLIBC_2.24"

#endif
