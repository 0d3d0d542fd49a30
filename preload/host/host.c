#include "host/host.h"

#include "common/os/text.h"
#include "host/dynamic.h"
#include "host/loader.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>

Forwards real;
Host host;

/* Where the kernel left argc, argv and the environment. It is set before libc's `environ` is. */
extern void *__libc_stack_end; // NOLINT

struct link_map *module_at(const void *address) {
  return loader_module_at((uintptr_t)address).handle;
}

void host_clear_loader_error(void) {
  while (dlerror()) continue; /* The second call frees the text. */
}

static Span module_span(const void *address) { return loader_module_at((uintptr_t)address).span; }

/* A position-dependent program that takes a function's address gets a stub that stands for it. */
static bool is_stub(const void *function) {
  Dl_info info;
  const ElfW(Sym) *symbol = NULL;
  return dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
         symbol->st_shndx == SHN_UNDEF;
}

static void *first_definition(const struct link_map *module, const struct link_map *end,
                              const char *name) {
  const void *function = NULL;
  for (; module != end && !function; module = module->l_next)
    function = dynamic_symbol(module, name);
  return (void *)function;
}

/* The libraries up to the C library were all there at the start, in the order of lookups. */
bool host_find_lateness(void) {
  for (const struct link_map *module = _r_debug.r_map; module && module->l_ld != _DYNAMIC;
       module = module->l_next)
    host.is_late |= dynamic_symbol(module, "gnu_get_libc_version") != NULL;
  return host.is_late;
}

/* After dlopen, only the recorder's own dependencies are next. The lookup keeps its find loaded. */
void *host_next(const char *name) {
  void *first = host.is_late ? dlsym(RTLD_DEFAULT, name) : NULL;
  const struct link_map *module = first ? module_at(first) : NULL;
  if (module && module == _r_debug.r_map)
    first = first_definition(module->l_next, module_at(gnu_get_libc_version), name);
  return first && module != module_at(host_next) ? first : dlsym(RTLD_NEXT, name);
}

bool host_calls_our(const char *symbol) {
  void *function = dlsym(RTLD_DEFAULT, symbol);
  if (host.is_late && module_at(function) != _r_debug.r_map) return true;
  return span_has(host.recorder, (uintptr_t)function) || is_stub(function);
}

/* The module whose malloc comes before ours, if the recorder was preloaded. */
static const struct link_map *find_malloc_owner(void) {
  const struct link_map *libc = module_at(gnu_get_libc_version());
  const struct link_map *owner = NULL;
  for (const struct link_map *module = _r_debug.r_map; module != libc; module = module->l_next) {
    if (module->l_ld == _DYNAMIC) return owner;
    if (!owner && dynamic_symbol(module, "malloc")) owner = module;
  }
  return NULL;
}

/* dlsym() allocates when it fails, and before glibc 2.34 the first time too. That would start a
 * malloc of the program's own, which calls hooks that cannot forward yet, or has called us. */
static void *next_without_loader(const char *name) {
  return first_definition(module_at(host_inspect)->l_next, NULL, name);
}

static Obstacle find_obstacle(void) {
  if (host.malloc_owner || !host_calls_our("malloc")) return OBSTACLE_OWN_MALLOC;
  return dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size") ? OBSTACLE_SANITIZER : OBSTACLE_NONE;
}

static void find_modules(void) {
  host.recorder = module_span(host_inspect);
  static char recorder_path[PATH_MAX];
  Text path = TEXT_IN(recorder_path);
  text_add_absolute(&path, module_at(host_inspect)->l_name);
  host.recorder_path = recorder_path;
  host.loader = module_span((void *)_r_debug.r_brk);
  host.allocator_path = module_at(real.malloc)->l_name;
  if (module_at(real.malloc) != module_at(gnu_get_libc_version()))
    host.allocator = module_span(real.malloc);
}

/* dlvsym() passes over another preloaded library's hook, which has no version. dlsym() finds that,
 * but of libc's own it takes the oldest before glibc 2.36, and the newest since. */
static void *next_of_version(const char *name, const char *version, const char *other) {
  void *next = host_next(name);
  bool is_libcs =
      next == dlvsym(RTLD_NEXT, name, version) || next == dlvsym(RTLD_NEXT, name, other);
  return is_libcs ? dlvsym(RTLD_NEXT, name, version) : next;
}

void host_find_versions(void) {
#define RESOLVE(name, versions)                                                                    \
  real.name = next_of_version(#name, versions##_VERSION, versions##_OLD_VERSION);                  \
  real.old_##name = next_of_version(#name, versions##_OLD_VERSION, versions##_VERSION);
  VERSIONED_FUNCTIONS(RESOLVE)
#undef RESOLVE
}

bool host_inspect(void) {
  bool finds_modules = loader_inspect();
  host.malloc_owner = finds_modules ? find_malloc_owner() : NULL;
#define RESOLVE(name) real.name = host.malloc_owner ? next_without_loader(#name) : host_next(#name);
  FORWARDED_FUNCTIONS(RESOLVE)
#undef RESOLVE
  uintptr_t *initial_stack = __libc_stack_end;
  host.arguments = (char **)initial_stack + 1;
  host.first_environment = host.arguments + initial_stack[0] + 1;
  if (!finds_modules) return false;
  find_modules();
  host.obstacle = find_obstacle();
  return true;
}
