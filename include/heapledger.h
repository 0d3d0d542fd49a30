/* heapledger's interface for programs: categories, labels, pools, marks, counters and scopes.
 *
 * Copy this file into your project. It is C89 and C++98, and there is nothing to link. In a program
 * that is not being recorded, a call is a test and a branch. Define HEAPLEDGER_DISABLE to remove
 * even those.
 *
 * Every function may be called from any thread or signal handler. None allocates, fails or changes
 * errno. Strings are copied. Misuse is ignored, and counted in the recording's `stats` table. */
#ifndef HEAPLEDGER_H
#define HEAPLEDGER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#define HEAPLEDGER_NULL_ NULL
#else
#define HEAPLEDGER_NULL_ 0
#endif

/* The program chooses its category codes, from 1 to HEAPLEDGER_LAST_CATEGORY. */
#define HEAPLEDGER_NO_CATEGORY 0U
#define HEAPLEDGER_LAST_CATEGORY 0x7FFFFFFEU

/* An address space of blocks. */
typedef unsigned heapledger_heap;
#define HEAPLEDGER_NO_HEAP 0U
#define HEAPLEDGER_MALLOC_HEAP 1U
#define HEAPLEDGER_MMAP_HEAP 2U

/* ---- How calls reach the recorder. Names that end in _ are not for programs to use. ---------- */

/* The recorder exports this as heapledger_api_1. It never changes: more calls get a new name. */
struct heapledger_calls_1_ {
  void (*category_declare)(unsigned code, unsigned parent, const char *name);
  void (*category_push)(unsigned code);
  void (*category_pop)(void);
  void (*label_push)(const char *label);
  void (*label_pop)(void);
  heapledger_heap (*heap_create)(const char *name, heapledger_heap parent, unsigned category);
  void (*heap_destroy)(heapledger_heap heap);
  void (*heap_backing)(heapledger_heap heap, const void *block);
  void (*heap_allocate)(heapledger_heap heap, const void *block, size_t bytes);
  void (*heap_free)(heapledger_heap heap, const void *block);
  void (*heap_reset)(heapledger_heap heap);
  void (*mark)(const char *name);
  void (*counter)(const char *name, double value);
  void (*scope_begin)(const char *name);
  void (*scope_end)(void);
  void (*start)(void);
  void (*stop)(void);
  void (*flush)(void);
  void (*snapshot)(void);
};

/* C89 allows no empty argument, and g++ calls a cast of void to void useless. */
#define HEAPLEDGER_NO_RESULT_

#if defined(__GNUC__) && defined(__linux__) && !defined(HEAPLEDGER_DISABLE)

/* One of each for a program or library, however many of its files include this one. */
extern const struct heapledger_calls_1_ *heapledger_recorder_1_;
extern int heapledger_searched_1_;
__attribute__((weak, visibility("hidden")))
const struct heapledger_calls_1_ *heapledger_recorder_1_;
__attribute__((weak, visibility("hidden"))) int heapledger_searched_1_;

/* Weak, for static programs and for a C library that keeps them in libdl. */
static void *heapledger_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *heapledger_dlerror_(void) __attribute__((weakref("dlerror")));

/* A weak reference to the recorder would be simpler, but linkers resolve it to 0 in a program that
 * is not position-independent. This runs before the module's other constructors. */
__attribute__((constructor(101))) static void heapledger_find_recorder_(void) {
  union {
    void *symbol;
    const struct heapledger_calls_1_ *calls;
  } found;
  if (heapledger_searched_1_ || !heapledger_dlsym_ || !heapledger_dlerror_) return;
  heapledger_searched_1_ = 1;
  found.symbol = heapledger_dlsym_(HEAPLEDGER_NULL_, "heapledger_api_1");
  heapledger_recorder_1_ = found.calls;
  while (heapledger_dlerror_()) continue; /* The second call frees the message. */
}

#define HEAPLEDGER_FUNCTION_ static __inline__ __attribute__((always_inline))
#define HEAPLEDGER_METHOD_ __attribute__((always_inline))
/* The empty statement prevents a tail call, which would take the caller off the stack. */
#define HEAPLEDGER_CALL_(result, call)                                                             \
  if (__builtin_expect(!!heapledger_recorder_1_, 0)) {                                             \
    result heapledger_recorder_1_->call;                                                           \
    __asm__ __volatile__("");                                                                      \
  }                                                                                                \
  (void)0

#else

#define HEAPLEDGER_FUNCTION_ static __inline
#define HEAPLEDGER_METHOD_
#define HEAPLEDGER_CALL_(result, call)                                                             \
  const struct heapledger_calls_1_ *none = HEAPLEDGER_NULL_;                                       \
  if (none) result none->call

#endif

/* ---- Categories and labels ------------------------------------------------------------------- */

/* Declare a parent before its children, and a code before it is used. Repeating one is harmless. */
HEAPLEDGER_FUNCTION_ void heapledger_category_declare(unsigned code, unsigned parent,
                                                      const char *name) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, category_declare(code, parent, name));
}

/* Until the matching pop, what this thread allocates belongs to the category. */
HEAPLEDGER_FUNCTION_ void heapledger_category_push(unsigned code) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, category_push(code));
}

HEAPLEDGER_FUNCTION_ void heapledger_category_pop(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, category_pop());
}

/* Until the matching pop, what this thread allocates carries the label, below any outer ones. */
HEAPLEDGER_FUNCTION_ void heapledger_label_push(const char *label) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, label_push(label));
}

HEAPLEDGER_FUNCTION_ void heapledger_label_pop(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, label_pop());
}

/* ---- Pools and root heaps -------------------------------------------------------------------- */

/* A pool whose memory comes from `parent`, or with HEAPLEDGER_NO_HEAP a root heap, such as a
 * device's memory. Returns HEAPLEDGER_NO_HEAP if the program is not being recorded. */
HEAPLEDGER_FUNCTION_ heapledger_heap heapledger_heap_create(const char *name,
                                                            heapledger_heap parent,
                                                            unsigned category) {
  heapledger_heap heap = HEAPLEDGER_NO_HEAP;
  { HEAPLEDGER_CALL_(heap =, heap_create(name, parent, category)); }
  return heap;
}

/* Frees all its blocks. The heap must not be used again. */
HEAPLEDGER_FUNCTION_ void heapledger_heap_destroy(heapledger_heap heap) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, heap_destroy(heap));
}

/* Says that the pool carves up `block` of its parent, so that those bytes are not counted twice. */
HEAPLEDGER_FUNCTION_ void heapledger_heap_backing(heapledger_heap heap, const void *block) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, heap_backing(heap, block));
}

/* Call it after the pool has handed out the block. NULL is ignored. */
HEAPLEDGER_FUNCTION_ void heapledger_heap_allocate(heapledger_heap heap, const void *block,
                                                   size_t bytes) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, heap_allocate(heap, block, bytes));
}

/* Call it before the pool can hand out the block again. NULL is ignored. */
HEAPLEDGER_FUNCTION_ void heapledger_heap_free(heapledger_heap heap, const void *block) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, heap_free(heap, block));
}

/* Frees all its blocks. */
HEAPLEDGER_FUNCTION_ void heapledger_heap_reset(heapledger_heap heap) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, heap_reset(heap));
}

/* ---- The timeline ---------------------------------------------------------------------------- */

/* A named moment, with its call stack. Reports take it as `--at NAME`. */
HEAPLEDGER_FUNCTION_ void heapledger_mark(const char *name) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, mark(name));
}

/* The present value of one of the process's counters. */
HEAPLEDGER_FUNCTION_ void heapledger_counter(const char *name, double value) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, counter(name, value));
}

/* A timed span on this thread, with its call stack. Scopes nest. */
HEAPLEDGER_FUNCTION_ void heapledger_scope_begin(const char *name) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, scope_begin(name));
}

HEAPLEDGER_FUNCTION_ void heapledger_scope_end(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, scope_end());
}

/* ---- The recording --------------------------------------------------------------------------- */

/* From a stop to the next start, no thread's allocations are recorded. Frees still are. */
HEAPLEDGER_FUNCTION_ void heapledger_stop(void) { HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, stop()); }
HEAPLEDGER_FUNCTION_ void heapledger_start(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, start());
}

/* Moves all events so far into the .lz4 file. No event needs this in order to survive a crash. */
HEAPLEDGER_FUNCTION_ void heapledger_flush(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, flush());
}

/* Scans the process, as `heapledger snapshot` does. Other threads stand still meanwhile. */
HEAPLEDGER_FUNCTION_ void heapledger_snapshot(void) {
  HEAPLEDGER_CALL_(HEAPLEDGER_NO_RESULT_, snapshot());
}

#ifdef __cplusplus
}

/* Each of these lasts as long as the object: `heapledger::Scope scope("parse");` */
extern "C++" {
namespace heapledger {

class Uncopyable_ {
protected:
  Uncopyable_() {}
  ~Uncopyable_() {}

private:
  Uncopyable_(const Uncopyable_ &);
  Uncopyable_ &operator=(const Uncopyable_ &);
};

class Category : Uncopyable_ {
public:
  HEAPLEDGER_METHOD_ explicit Category(unsigned code) { heapledger_category_push(code); }
  HEAPLEDGER_METHOD_ ~Category() { heapledger_category_pop(); }
};

class Label : Uncopyable_ {
public:
  HEAPLEDGER_METHOD_ explicit Label(const char *label) { heapledger_label_push(label); }
  HEAPLEDGER_METHOD_ ~Label() { heapledger_label_pop(); }
};

class Scope : Uncopyable_ {
public:
  HEAPLEDGER_METHOD_ explicit Scope(const char *name) { heapledger_scope_begin(name); }
  HEAPLEDGER_METHOD_ ~Scope() { heapledger_scope_end(); }
};

} /* namespace heapledger */
}
#endif

#endif
