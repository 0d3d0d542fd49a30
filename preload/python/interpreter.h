/* The CPython in this process, if there is one. It is recognised by its dynamic symbols, when its
 * module is first defined in the trace: at the start, or when it first calls malloc. That is before
 * it makes its first object. */
#ifndef HEAPLEDGER_PYTHON_INTERPRETER_H
#define HEAPLEDGER_PYTHON_INTERPRETER_H

#include "common/python/layout.h"
#include "stack/modules.h"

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
  ObjectTracer *(*get_tracer)(void **context); /* These two are NULL before 3.14. */
  int (*set_tracer)(ObjectTracer *tracer, void *context);
} PythonCalls;

typedef struct {
  /* NULL unless the interpreter is one that we can read. It is set after all the rest. */
  const PythonLayout *_Atomic layout;
  _Atomic uint64_t epoch; /* Rises when the address of a frame or a code object may be reused. */
  void *const volatile *finalizing; /* The state of the thread that shuts it down, or NULL. */
  PythonCalls call;
  uintptr_t code_type, int_type;
  Span module, loop; /* `loop` is the function that runs bytecode, less its cold part. */
  bool is_alone;     /* Its module holds nothing but CPython. */
} Interpreter;
extern HIDDEN Interpreter python;

/* For each module as it is defined. Returns whether it is a new interpreter that we can read. */
bool interpreter_recognize(const Module *module);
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
