#include "divert/survey.h"

#include "host/dynamic.h"

Families survey_by_name(const struct link_map *module) {
  const char *name = path_base(module->l_name);
  if (after_prefix(name, "libjemalloc")) return FAMILY_JEMALLOC;
  if (after_prefix(name, "libmimalloc")) return FAMILY_MIMALLOC;
  return after_prefix(name, "libtcmalloc") ? FAMILY_TCMALLOC : 0;
}

/* Each keeps a cache for every thread, and gives pages back. jemalloc and tcmalloc can move the
 * break. mimalloc has statistics, and a thread's heap starts as a pointer to an empty one. */
bool survey_suspects(const struct link_map *module, const ElfW(Phdr) * segments, size_t count) {
  const ElfW(Phdr) *tls = segments;
  while (tls < segments + count && tls->p_type != PT_TLS) tls++;
  if (tls == segments + count) return false;
  if (!dynamic_imports(module, "madvise") || !dynamic_imports(module, "pthread_setspecific"))
    return false;
  if (dynamic_imports(module, "sbrk") || dynamic_imports(module, "__sbrk")) return true;
  return tls->p_filesz >= sizeof(void *) && dynamic_imports(module, "getrusage") &&
         !dynamic_symbol(module, SIGN_OF_CPYTHON);
}

static bool imports_what_rust_needs(const struct link_map *program) {
  DynamicSymbols symbols = dynamic_unhashed(program);
  for (const ElfW(Sym) *symbol = symbols.first; symbol < symbols.end; symbol++)
    if (import_may_serve_rust(symbols.names + symbol->st_name)) return true;
  return false;
}

/* Rust's runtime has its own handlers for panics and for overflows of the stack. */
bool survey_suspects_rust(const struct link_map *program) {
  return dynamic_imports(program, SIGN_OF_OWN_RUNTIME) && dynamic_imports(program, "sigaltstack") &&
         !imports_what_rust_needs(program);
}
