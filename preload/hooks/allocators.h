/* Finds the allocators that calls can reach without passing an exported hook, and leads those calls
 * to the gates. docs/allocators.md has the design. */
#ifndef HEAPLEDGER_HOOKS_ALLOCATORS_H
#define HEAPLEDGER_HOOKS_ALLOCATORS_H

/* Calls the loader, with no lookup that fails. If the program's own malloc is diverted, that is no
 * obstacle from then on. */
void allocators_install(void);

#endif
