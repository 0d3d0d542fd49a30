/* Puts the recorder's hooks in front of the interpreter's allocator, which goes on serving every
 * block just as it would untraced. */
#ifndef HEAPLEDGER_PYTHON_ALLOCATOR_H
#define HEAPLEDGER_PYTHON_ALLOCATOR_H

#include "python/interpreter.h"

typedef struct {
  ObjectAllocator objects;
  ArenaAllocator arenas;
  ObjectTracer *tracer;
} PythonAllocators;

/* What the hooks forward to. They keep the contexts as they are, so a thread that sees only some of
 * the new pointers is not harmed. */
extern HIDDEN PythonAllocators python_real;
/* Whether that is pymalloc, and not malloc. */
extern HIDDEN bool python_uses_pymalloc;
/* Whether each object lies some way into its block, behind a guard. */
extern HIDDEN bool python_has_debug_hooks;

/* Once for each interpreter. */
void allocator_wrap(const PythonAllocators *hooks);

/* An interpreter chooses its allocator anew as it starts, by PYTHONMALLOC or -X dev, and so drops
 * the hooks. This puts them back if it has. It is for calls that the interpreter makes. */
void allocator_wrap_again(void);

/* Takes the hooks out. Returns false, with nothing changed, if others have been put in front. */
bool allocator_unwrap(void);

/* Asks to be told of each new object, if the interpreter reuses its ints and nobody else has asked.
 * The caller has the GIL. */
void allocator_trace_objects(void);

#endif
