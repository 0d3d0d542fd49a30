/* Finds the allocators that calls can reach without passing an exported hook, and leads those calls
 * to the gates. docs/allocators.md has the design. */
#ifndef HEAPLEDGER_HOOKS_ALLOCATORS_H
#define HEAPLEDGER_HOOKS_ALLOCATORS_H

/* For host.malloc_owner, before anything calls the loader. If it is diverted, it is no obstacle. */
void allocators_divert_malloc(void);
/* For all other modules. */
void allocators_install(void);

#endif
