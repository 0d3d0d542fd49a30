/* jemalloc's own entry points, which programs such as RocksDB mix with malloc and free. */
#ifndef HEAPLEDGER_HOOKS_JEMALLOC_H
#define HEAPLEDGER_HOOKS_JEMALLOC_H

/* Hooks them if jemalloc serves malloc. Calls the loader. */
void jemalloc_install(void);

#endif
