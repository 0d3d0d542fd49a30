/* Where the program can hold a pointer outside the heap, and where one is only left over. */
#ifndef HEAPLEDGER_LEAKS_ROOTS_H
#define HEAPLEDGER_LEAKS_ROOTS_H

#include "read/scan_layout.h"
#include "read/scan_pointers.h"
#include "replay/block_index.h"
#include "replay/state.h"

typedef enum {
  ROOT_GLOBAL,
  ROOT_STACK, /* With the thread's static TLS and its descriptor. */
  ROOT_REGISTERS,
  ROOT_MAPPING, /* The program's own memory, or memory of unknown origin. */
  ROOT_EPOLL,
  ROOT_LOADER,  /* Holds whatever the dynamic loader allocated, such as plugins' TLS. */
  ROOT_STREAMS, /* Holds the few streams that a stack has left open. */
  ROOT_IGNORED, /* Holds what the program has told LeakSanitizer to ignore, or to take for roots. */
  ROOT_PYTHON_GLOBAL,  /* Of a module. Its name is as in "app.cache". */
  ROOT_PYTHON_GARBAGE, /* Holds the cycles that the collector has yet to free. */
  ROOT_PYTHON_REMAINS, /* Holds what an interpreter has left after it shut down. */
  ROOT_ALLOCATOR,      /* Holds what an allocator took from itself, for itself. */
  ROOT_NONE,           /* Freed memory, dead frames and the allocator's own structures. */
} RootKind;

/* It lives as long as the analysis. */
typedef struct {
  RootKind kind;
  uint32_t tid;         /* Of a stack or of registers; 0 for an ended thread. */
  uint64_t address;     /* Where the module's first pointer, the variable or the mapping is. */
  const Module *module; /* Of a global. */
  const char *name;     /* Of the variable, the thread or the mapped file. May be NULL. */
  StackId stack;        /* Where the program made the mapping, or NO_STACK. */
  /* Of the pointer in the variable, or with no name in the module. 0 also stands for the whole. */
  uint32_t offset;
  /* What follows that in the program's terms, such as ".sessions[].name". Interned, or NULL. */
  const char *path;
} Root;

/* Whatever their offsets and paths. */
static inline bool same_root(const Root *a, const Root *b) {
  return a->kind == b->kind && a->address == b->address && a->tid == b->tid && a->name == b->name;
}

/* No event or file says what it is, so it could be one of glibc's stacks or heaps. */
static inline bool is_of_unknown_origin(const Root *root) {
  return root->kind == ROOT_MAPPING && root->stack == NO_STACK &&
         (!root->name || *root->name == '[');
}

/* Its pointers may be in objects that Go has not collected or overwritten yet. */
bool root_is_go_heap(const Code *code, const Root *root);

const char *root_kind_name(RootKind kind);

/* "the global `cache` in server", "the stack of thread 12 (io)". The caller frees it. */
char *root_describe(Analysis *analysis, const Root *root);

/* The pointer as the program would name it: "server.cache", "server+0x18", "libfoo.so+0x4010". What
 * is no variable is as in root_describe(). The caller frees it. */
char *root_path(Analysis *analysis, const Root *root);

typedef struct RootMap RootMap;

/* With `name_globals`, each variable is a root of its own, which needs the modules' symbol tables.
 * Without it, each module is one. */
RootMap *root_map_new(const ProcessState *state, const ScanLayout *layout, const BlockIndex *index,
                      bool name_globals);
void root_map_free(RootMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RootMap, root_map_free)

/* The root that holds a pointer which lies in no block. Valid until the next call. */
const Root *root_map_find(RootMap *map, Pointer pointer);

/* The module that lies at `address`, or NULL. Sets `*offset` to that less the load bias. */
const Module *root_map_module(RootMap *map, uint64_t address, uint64_t *offset);

/* Whether memory at `address` would be a root. */
bool root_map_is_root(RootMap *map, uint64_t address);

#endif
