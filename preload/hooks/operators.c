/* The standard operators are malloc and free under other names, and so are an allocator's own. For
 * those, the hooks go straight to the real malloc and free, and forward only a request that has
 * failed, for the new-handler and the exception. If the program has replaced any operator, all are
 * forwarded, since the standard ones call each other; the blocks are then seen at malloc.
 *
 * A C program has no operators, and each plugin that it loads gets its own or its runtime's. There
 * the hooks are withdrawn, and again the blocks are seen at malloc. */
#include "hooks/operators.h"

#include "common/os/text.h"
#include "hooks/allocate.h"
#include "host/exports.h"
#include "lifecycle/start.h"

#include <link.h>
#include <string.h>

// clang-format off
#define NEW_OPERATORS(X)                                                                           \
  X(_Znwm) X(_Znam) X(_ZnwmRKSt9nothrow_t) X(_ZnamRKSt9nothrow_t)                                  \
  X(_ZnwmSt11align_val_t) X(_ZnamSt11align_val_t)                                                  \
  X(_ZnwmSt11align_val_tRKSt9nothrow_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define FIRST_ALIGNED_NEW OPERATOR_ZnwmSt11align_val_t
#define DELETE_OPERATORS(X)                                                                        \
  X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdaPvRKSt9nothrow_t)        \
  X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t)                                                \
  X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)                                              \
  X(_ZdlPvSt11align_val_tRKSt9nothrow_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

#define AS_NUMBER(symbol) OPERATOR##symbol,
#define AS_NAME(symbol) #symbol,
typedef enum { NEW_OPERATORS(AS_NUMBER) DELETE_OPERATORS(AS_NUMBER) OPERATOR_COUNT } Operator;
static const char *const names[] = {NEW_OPERATORS(AS_NAME) DELETE_OPERATORS(AS_NAME)};

/* Every operator takes at most three words, so one type can forward them all. */
typedef void *Forward(uintptr_t first, uintptr_t second, uintptr_t third);

static Forward *_Atomic forwards[OPERATOR_COUNT];
static bool direct;         /* The hooks stand in for the operators. */
static bool allocators_own; /* The next operators do not call malloc. */

static bool is_standard(const void *function) {
  const char *name = path_base(module_at(function)->l_name);
  return after_prefix(name, "libstdc++.so") || after_prefix(name, "libc++");
}

static bool comes_with_malloc(const void *function) {
  struct link_map *module = module_at(function);
  return module_at(host_next("malloc")) == module ||
         strstr(path_base(module->l_name), "malloc") != NULL;
}

static void find_forwards(void) {
  Forward *next = host_next(names[0]);
  allocators_own = next && comes_with_malloc(next);
  bool replaced = false;
  for (Operator which = 0; which < OPERATOR_COUNT; which++) {
    Forward *forward = next ? host_next(names[which]) : NULL;
    forwards[which] = forward;
    replaced |= !host_calls_our(names[which]) || (forward && !is_standard(forward));
  }
  direct = allocators_own || !replaced;
}

void operators_install(void) {
  if (!host.obstacle && !host.malloc_owner) find_forwards();
  if (!forwards[0]) exports_withdraw(names, OPERATOR_COUNT);
}

/* For a reference that was bound before the hooks were withdrawn. */
static Forward *find_late(Operator which) {
  static const char *const runtimes[] = {"libstdc++.so.6", "libc++.so.1"};
  internal_begin();
  Forward *forward = host_next(names[which]);
  for (size_t i = 0; !forward && i < 2 * COUNT_OF(runtimes); i++) {
    int only_loaded = i < COUNT_OF(runtimes) ? RTLD_NOLOAD : 0;
    void *runtime = real.dlopen(runtimes[i % COUNT_OF(runtimes)], RTLD_NOW | only_loaded);
    if (runtime) forward = dlsym(runtime, names[which]);
  }
  host_clear_loader_error();
  internal_end();
  if (!forward) abort(); /* As an exception with no runtime to throw it would. */
  return forward;
}

static Forward *forward_of(Operator which) {
  if (!forwards[which]) forwards[which] = find_late(which);
  return forwards[which];
}

static void *call_aligned(AllocatorCall *request) {
  void *block = NULL;
  size_t alignment = request->alignment < sizeof block ? sizeof block : request->alignment;
  return real.posix_memalign(&block, alignment, request->size ?: 1) == 0 ? block : NULL;
}

static NOINLINE void *forward_new(size_t size, uintptr_t second, uintptr_t third, Operator which,
                                  Caller caller) {
  void *block = forward_of(which)(size, second, third);
  if (!block || !direct || !allocators_own) return block;
  AllocatorCall request = {.call = already_allocated, .size = size, .block = block};
  return allocate_slowly(&request, caller);
}

static NOINLINE void *new_slowly(size_t size, uintptr_t second, uintptr_t third, Operator which,
                                 Caller caller) {
  image_ensure_started();
  AllocatorCall request = {.call = call_malloc, .size = size};
  if (which >= FIRST_ALIGNED_NEW)
    request = (AllocatorCall){.call = call_aligned, .size = size, .alignment = second};
  void *block = direct ? allocate(&request, caller) : NULL;
  return block ?: forward_new(size, second, third, which, caller);
}

/* The plain ones have no other arguments to keep across the call. */
ALWAYS_INLINE void *new_any(size_t size, uintptr_t second, uintptr_t third, Operator which) {
  if (which == OPERATOR_Znwm || which == OPERATOR_Znam) second = third = 0;
  if (which >= FIRST_ALIGNED_NEW || unlikely(!direct))
    return new_slowly(size, second, third, which, THIS_CALLER());
  return allocate_bytes(size) ?: forward_new(size, second, third, which, THIS_CALLER());
}

static NOINLINE void delete_slowly(void *block, uintptr_t second, uintptr_t third, Operator which,
                                   Caller caller) {
  image_ensure_started();
  if (!direct)
    forward_of(which)((uintptr_t)block, second, third);
  else if (block)
    release_slowly(block, caller);
}

ALWAYS_INLINE void delete_any(void *block, uintptr_t second, uintptr_t third, Operator which) {
  if (likely(direct))
    release(block);
  else
    delete_slowly(block, second, third, which, THIS_CALLER());
}

#define DEFINE_NEW(symbol)                                                                         \
  EXPORT void *symbol(size_t size, uintptr_t second, uintptr_t third) {                            \
    return new_any(size, second, third, OPERATOR##symbol);                                         \
  }
#define DEFINE_DELETE(symbol)                                                                      \
  EXPORT void symbol(void *block, uintptr_t second, uintptr_t third) {                             \
    delete_any(block, second, third, OPERATOR##symbol);                                            \
  }

NEW_OPERATORS(DEFINE_NEW)       // NOLINT
DELETE_OPERATORS(DEFINE_DELETE) // NOLINT
