/* The CPython in this process, if there is one. It is recognised by its dynamic symbols, when its
 * module is first defined in the trace: at the start, or when it first calls malloc. That is before
 * it makes its first object. */
#ifndef HEAPLEDGER_PYTHON_INTERPRETER_H
#define HEAPLEDGER_PYTHON_INTERPRETER_H

#include "python/cpython.h"
#include "stack/modules.h"

/* For each module as it is defined. Returns whether it is a new interpreter that we can read. */
bool interpreter_recognize(const Module *module);
bool interpreter_is_wrapped(void);
/* Hooks that a detach could not take out stay idle in a recording with --no-python. */
void interpreter_apply_settings(void);
void interpreter_forget(void);
/* The loader is freeing `block`. If that described the interpreter's module, forgets it. */
void interpreter_note_loader_free(const void *block);

/* Says in the trace which interpreter there is, if any. Once in each image. */
void interpreter_describe(void);
/* Says in the trace that its objects come from an allocator that we cannot follow. */
void interpreter_lacks_objects(const char *allocator);

/* Tells scanners where the modules are. The caller has the GIL, and is running Python code.
 * Returns whether they were found just now. */
bool interpreter_find_modules(uintptr_t thread);
void interpreter_forget_modules(void);

#endif
