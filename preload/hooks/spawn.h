/* pidfd_spawn and pidfd_spawnp, which programs look for before they use them. */
#ifndef HEAPLEDGER_HOOKS_SPAWN_H
#define HEAPLEDGER_HOOKS_SPAWN_H

/* Hooks them if the C library has them, as from glibc 2.39. Calls the loader. */
void pidfd_spawn_install(void);

#endif
