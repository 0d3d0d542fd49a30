/* What the recorder calls and reads of the interpreter that python/interpreter.h has recognised. */
#ifndef HEAPLEDGER_PYTHON_CPYTHON_H
#define HEAPLEDGER_PYTHON_CPYTHON_H

#include "common/os/arithmetic.h"
#include "common/python/layout.h"
#include "state/state.h"

#include <stddef.h>

/* As CPython's PyMemAllocatorEx and PyObjectArenaAllocator. */
typedef struct {
  void *context;
  void *(*malloc)(void *context, size_t size);
  void *(*calloc)(void *context, size_t count, size_t size);
  void *(*realloc)(void *context, void *block, size_t size);
  void (*free)(void *context, void *block);
} ObjectAllocator;

typedef struct {
  void *context;
  void *(*map)(void *context, size_t bytes);
  void (*unmap)(void *context, void *start, size_t bytes);
} ArenaAllocator;

typedef int ObjectTracer(void *object, int event, void *context); /* As PyRefTracer. */

/* CPython's own functions. None of them allocates. */
typedef struct {
  void *(*own_thread)(void);     /* The calling thread's state, with or without the GIL. */
  void *(*running_thread)(void); /* That of the thread that has the GIL. */
  void *(*modules)(void);        /* sys.modules. It needs the GIL and a working interpreter. */
  int (*is_initialized)(void);
  void (*get_allocator)(int domain, ObjectAllocator *allocator);
  void (*set_allocator)(int domain, ObjectAllocator *allocator);
  void (*get_arena_allocator)(ArenaAllocator *allocator);
  void (*set_arena_allocator)(ArenaAllocator *allocator);
  void *(*main_interpreter)(void);
  void *(*interpreter_of)(void *thread);
  void (*free_object)(void *object);
  ObjectTracer *(*get_tracer)(void **context); /* These two are NULL before 3.14. */
  int (*set_tracer)(ObjectTracer *tracer, void *context);
} PythonCalls;

/* See python/free_lists.h. */
typedef enum { REUSED_TUPLE, REUSED_LIST, REUSED_DICT, REUSED_FLOAT, REUSED_TYPES } ReusedType;

typedef struct {
  /* NULL unless the interpreter is one that we can read, and may. It is set after all the rest. */
  const PythonLayout *_Atomic layout;
  _Atomic uint64_t epoch; /* Rises when the address of a frame or a code object may be reused. */
  void *const volatile *finalizing; /* The state of the thread that shuts it down, or NULL. */
  PythonCalls call;
  uintptr_t code_type, int_type, reused_types[REUSED_TYPES];
  Span runtime;      /* _PyRuntime */
  Span module, loop; /* `loop` is the function that runs bytecode, less its cold part. */
} Interpreter;
extern HIDDEN Interpreter python;

typedef void Destructor(void *object);

ALWAYS_INLINE Destructor **destructor_of(uintptr_t type) {
  return (Destructor **)(type + PYTHON_TYPE_DESTRUCTOR);
}

/* Neither does anything the second time. */
void destructor_wrap(uintptr_t type, Destructor *wrapper, Destructor **real_one);
void destructor_unwrap(uintptr_t type, Destructor *wrapper, Destructor *real_one);

#endif
