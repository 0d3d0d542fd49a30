#include "python/allocator.h"

typedef enum { DOMAIN_RAW, DOMAIN_MEMORY, DOMAIN_OBJECTS, DOMAINS } Domain;

/* The context of CPython's debug hooks. We go beneath those, to see the blocks with their guards.
 */
typedef struct {
  char letter;
  ObjectAllocator inner;
} DebugContext;

PythonAllocators python_real;
bool python_uses_pymalloc, python_has_debug_hooks;

static const PythonAllocators *hooks;

/* The allocator that serves a domain: `outer`, or the one beneath the debug hooks. */
static ObjectAllocator *serving(ObjectAllocator *outer, Domain domain) {
  DebugContext *debug = outer->context;
  bool is_debug = span_has(python.module, (uintptr_t)debug) && debug->letter == "rmo"[domain];
  return is_debug ? &debug->inner : outer;
}

/* Those that wrap another, as tracemalloc's do, have a context. */
static bool is_cpythons_own(const ObjectAllocator *allocator) {
  return !allocator->context && span_has(python.module, (uintptr_t)allocator->malloc);
}

/* Returns false if someone else, or we, have wrapped or replaced the allocator. CPython has a
 * function that names it, but in 3.12 that faults before the interpreter has begun to start. */
static bool wrap_objects(void) {
  ObjectAllocator outer[DOMAINS], *inner[DOMAINS];
  for (Domain domain = 0; domain < DOMAINS; domain++) {
    python.call.get_allocator((int)domain, &outer[domain]);
    inner[domain] = serving(&outer[domain], domain);
  }
  if (!is_cpythons_own(inner[DOMAIN_MEMORY]) || !is_cpythons_own(inner[DOMAIN_OBJECTS]))
    return false;
  if (inner[DOMAIN_MEMORY]->malloc != inner[DOMAIN_OBJECTS]->malloc) {
    interpreter_lacks_objects("mimalloc");
    return true;
  }
  python_uses_pymalloc = inner[DOMAIN_OBJECTS]->malloc != inner[DOMAIN_RAW]->malloc;
  python_has_debug_hooks = inner[DOMAIN_OBJECTS] != &outer[DOMAIN_OBJECTS];
  python_real.objects = *inner[DOMAIN_OBJECTS];
  atomic_thread_fence(memory_order_release); /* A thread that calls a hook finds those. */
  for (Domain domain = DOMAIN_MEMORY; domain < DOMAINS; domain++) {
    *inner[domain] = hooks->objects;
    python.call.set_allocator((int)domain, &outer[domain]);
  }
  return true;
}

/* Once it has been wrapped, any other than the first may be someone's wrapper around ours. */
static void wrap_arenas(void) {
  ArenaAllocator allocator;
  python.call.get_arena_allocator(&allocator);
  if (python_real.arenas.map && allocator.map != python_real.arenas.map) return;
  python_real.arenas = allocator;
  allocator = (ArenaAllocator){allocator.context, hooks->arenas.map, hooks->arenas.unmap};
  python.call.set_arena_allocator(&allocator);
}

void allocator_wrap(const PythonAllocators *wanted) {
  python_real = (PythonAllocators){0};
  hooks = wanted;
  wrap_arenas();
  if (!wrap_objects()) interpreter_lacks_objects("an allocator of the program's choice");
}

void allocator_wrap_again(void) {
  if (wrap_objects()) wrap_arenas();
}

/* Whoever has wrapped the hooks goes on calling them. */
bool allocator_unwrap(void) {
  ObjectAllocator outer[DOMAINS];
  ArenaAllocator arenas;
  python.call.get_arena_allocator(&arenas);
  if (arenas.map != hooks->arenas.map) return false;
  for (Domain domain = DOMAIN_MEMORY; python_real.objects.malloc && domain < DOMAINS; domain++) {
    python.call.get_allocator((int)domain, &outer[domain]);
    if (serving(&outer[domain], domain)->malloc != hooks->objects.malloc) return false;
  }
  for (Domain domain = DOMAIN_MEMORY; python_real.objects.malloc && domain < DOMAINS; domain++) {
    *serving(&outer[domain], domain) = python_real.objects;
    python.call.set_allocator((int)domain, &outer[domain]);
  }
  python.call.set_arena_allocator(&python_real.arenas);
  void *context = NULL;
  if (python.call.get_tracer && python.call.get_tracer(&context) == hooks->tracer)
    python.call.set_tracer(NULL, NULL);
  return true;
}

void allocator_trace_objects(void) {
  void *context = NULL;
  if (python.call.get_tracer && python.call.set_tracer && python_uses_pymalloc &&
      !python.call.get_tracer(&context))
    python.call.set_tracer(hooks->tracer, NULL);
}
