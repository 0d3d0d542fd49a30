#include "symbols/names.h"

#include <stdbool.h>
#include <string.h>

/* What compilers append to the copies and pieces that they make of a function. */
static const char *const CLONE_SUFFIXES[] = {
    ".cold", ".part",   ".isra",        ".constprop",  ".lto_priv",
    ".llvm", ".__uniq", ".specialized", ".localalias", ".__part",
};

#ifdef HAS_LIBIBERTY
#include <demangle.h>

/* libiberty refuses C++ names over 1,024 bytes unless told not to, and real templates pass that.
 * It works on the stack, with about 72 bytes for each byte of the name. */
enum { LONGEST_DEMANGLED_SYMBOL = 16384 };

char *name_demangle(const char *mangled) {
  if (mangled[0] != '_') return NULL;
  /* Rust's older scheme is valid C++ mangling too, so Rust goes first. */
  char *name = rust_demangle(mangled, DMGL_PARAMS);
  if (name || strlen(mangled) > LONGEST_DEMANGLED_SYMBOL) return name;
  return cplus_demangle_v3(mangled,
                           DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT);
}

char *name_demangle_whole(const char *mangled) {
  if (strlen(mangled) > LONGEST_DEMANGLED_SYMBOL) return NULL;
  return cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}
#else
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status); // NOLINT

/* It would take a C function such as `f` for a mangled type. */
char *name_demangle(const char *mangled) {
  return g_str_has_prefix(mangled, "_Z") ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
}

char *name_demangle_whole(const char *mangled) { return name_demangle(mangled); }
#endif

/* The length of the first `length` bytes of `name` without a final dot and number. */
static size_t length_without_number(const char *name, size_t length) {
  size_t end = length;
  while (end > 0 && g_ascii_isdigit(name[end - 1])) end--;
  return end > 1 && end < length && name[end - 1] == '.' ? end - 1 : length;
}

static bool cut_clone_suffix(char *name) {
  size_t length = length_without_number(name, strlen(name));
  for (size_t i = 0; i < G_N_ELEMENTS(CLONE_SUFFIXES); i++) {
    size_t suffix = strlen(CLONE_SUFFIXES[i]);
    if (length <= suffix || strncmp(name + length - suffix, CLONE_SUFFIXES[i], suffix) != 0)
      continue;
    name[length - suffix] = '\0';
    return true;
  }
  return false;
}

/* gcc numbers a C function's static variables and nested functions: "cache.0". */
static void cut_local_number(char *name) {
  size_t length = length_without_number(name, strlen(name));
  if (!memchr(name, '.', length)) name[length] = '\0';
}

/* gcc calls the body of a coroutine after its frame's type, whose name holds the coroutine's own
 * behind its length: _Z1fPZ1fiE11_Z1fi.Frame.actor. clang and gcc 10 only add a suffix. */
static void cut_to_coroutine(char *name) {
  static const char *const parts[] = {".actor", ".resume", ".destroy", ".cleanup"};
  char *suffix = strrchr(name, '.');
  size_t part = 0;
  while (suffix && part < G_N_ELEMENTS(parts) && strcmp(suffix, parts[part]) != 0) part++;
  if (!suffix || part == G_N_ELEMENTS(parts) || !g_str_has_prefix(name, "_Z")) return;
  *suffix = '\0';
  if (!g_str_has_suffix(name, ".Frame")) return;
  for (char *digits = name, *own = NULL; *digits; digits++) {
    if (!g_ascii_isdigit(*digits) || g_ascii_strtoull(digits, &own, 10) != (size_t)(suffix - own))
      continue;
    *strrchr(own, '.') = '\0';
    memmove(name, own, strlen(own) + 1);
    return;
  }
}

char *name_of_symbol(const char *symbol) {
  g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@"));
  while (cut_clone_suffix(plain)) continue;
  cut_to_coroutine(plain);
  cut_local_number(plain);
  char *demangled = name_demangle(plain);
  return demangled ? demangled : g_steal_pointer(&plain);
}

const char *name_intern(GStringChunk *strings, const char *text) {
  if (!text || !*text) return NULL;
  g_autofree char *repaired = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
  return g_string_chunk_insert_const(strings, repaired ? repaired : text);
}
