/* Tells the functions that only pass their caller's size on to the allocator. The method is in
 * docs/origins.md. */
#ifndef HEAPLEDGER_CODE_WRAPPERS_H
#define HEAPLEDGER_CODE_WRAPPERS_H

#include "code/code.h"
#include "code/size_tree.h"

/* Adds every stack of the recording to the tree. It is called at most once, when sizes matter. */
typedef void (*SizeSupplier)(void *self, SizeTree *tree);

typedef struct Wrappers Wrappers;

/* `patterns` are the user's own wrappers, or NULL. They are copied. */
Wrappers *wrappers_new(Code *code, char **patterns, SizeSupplier supply, void *self);
void wrappers_free(Wrappers *wrappers);

/* One call of a stack. */
typedef struct {
  const FrameId *frames; /* Innermost first. */
  size_t count, at;
  size_t inlined;    /* Which of the calls at that frame, from the innermost. */
  bool in_container; /* A standard template lies between it and the allocator. */
} CallPlace;

bool wrappers_include(Wrappers *wrappers, CallPlace place);

/* Whether the user calls that function a wrapper, wherever it is on a stack. */
bool wrappers_list(const Wrappers *wrappers, const char *function);

/* Whether it is named after malloc or its kin. It may be NULL. */
bool name_is_allocators(const char *function);

#endif
