#include "plan/names.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_ENTRY_NAME = 64 };

/* A text that starts with ^ must start the name. */
typedef struct {
  Families family;
  const char *text;
} Mark;

static const Mark core_marks[] = {
    {FAMILY_JEMALLOC, "malloc_default"},        {FAMILY_JEMALLOC, "free_default"},
    {FAMILY_JEMALLOC, "sdallocx_default"},      {FAMILY_JEMALLOC, "^_Z13fallback_implI"},
    {FAMILY_JEMALLOC, "^_ZL9handleOOM"},        {FAMILY_JEMALLOC, "^_Z14alignedNewImplI"},
    {FAMILY_JEMALLOC, "^_Z15fallbackNewImplI"}, {FAMILY_MIMALLOC, "^_mi_malloc_generic"},
    {FAMILY_MIMALLOC, "^_mi_free_generic"},     {FAMILY_MIMALLOC, "^mi_free_generic"},
    {FAMILY_TCMALLOC, "allocate_full_"},
};

/* jemalloc gives its prefix to no static function, and in some builds to none at all. The ones here
 * map memory or call entry points. */
static const Mark own_marks[] = {
    {FAMILY_JEMALLOC, "^je_"},
    {FAMILY_JEMALLOC, "^_rjem_"},
    {FAMILY_JEMALLOC, "^pages_map"},
    {FAMILY_JEMALLOC, "^pages_commit"},
    {FAMILY_JEMALLOC, "^os_pages_"},
    {FAMILY_JEMALLOC, "^extent_alloc_"},
    {FAMILY_JEMALLOC, "^ehooks_default_"},
    {FAMILY_JEMALLOC, "^base_block_alloc"},
    {FAMILY_JEMALLOC, "^malloc_init_hard"},
    {FAMILY_JEMALLOC, "^dss_"},
    {FAMILY_MIMALLOC, "^mi_"},
    {FAMILY_MIMALLOC, "^_mi_"},
    {FAMILY_MIMALLOC, "^unix_mmap"},
    {FAMILY_TCMALLOC, "^tc_"},
    {FAMILY_TCMALLOC, "^TCMalloc"},
    {FAMILY_TCMALLOC, "^_ZN8tcmalloc"},
    {FAMILY_TCMALLOC, "SysAllocator5Alloc"},
};

/* These are narrower, since a mistake would make a false leak: MySQL has a `tc_log`. */
static const Mark variable_marks[] = {
    {FAMILY_JEMALLOC, "^je_arena"},        {FAMILY_JEMALLOC, "^_rjem_je_arena"},
    {FAMILY_JEMALLOC, "^dss_base"},        {FAMILY_MIMALLOC, "^_mi_heap_main"},
    {FAMILY_MIMALLOC, "^mi_arena_static"}, {FAMILY_TCMALLOC, "^_ZN8tcmalloc"},
};

static bool has_mark(const char *name, Families families, const Mark *marks, size_t count) {
  for (const Mark *mark = marks; mark < marks + count; mark++)
    if (mark->family & families &&
        (*mark->text == '^' ? g_str_has_prefix(name, mark->text + 1) : !!strstr(name, mark->text)))
      return true;
  return false;
}

static bool is_core(const char *name, Families families) {
  return has_mark(name, families, core_marks, G_N_ELEMENTS(core_marks));
}

static size_t stem_length(const char *symbol) { return strcspn(symbol, ".@"); }

/* LTO adds these to a function that it has only made local. */
static bool is_whole_function(const char *suffix) {
  if (strstr(suffix, ".cold")) return false;
  return *suffix != '.' || g_str_has_prefix(suffix, ".llvm.") ||
         g_str_has_prefix(suffix, ".lto_priv.");
}

static Role role_of_entry(const char *symbol, Families families, EntryPoint *entry) {
  char stem[LONGEST_ENTRY_NAME];
  size_t length = stem_length(symbol);
  if (length >= sizeof stem) return ROLE_NONE;
  g_strlcpy(stem, symbol, length + 1);
  bool is_operator = entry_point_named(stem, FAMILY_OPERATORS, entry);
  if (!is_operator && !entry_point_named(stem, families, entry)) return ROLE_NONE;
  const char *suffix = symbol + length;
  if (is_whole_function(suffix)) return is_operator ? ROLE_OPERATOR : ROLE_ENTRY;
  if (strstr(suffix, ".cold")) return ROLE_OWN;
  /* A specialised copy may take other arguments. That of an operator is the program's business. */
  return is_operator || entry->kind == ENTRY_MEASURE ? ROLE_NONE : ROLE_CORE;
}

Role role_of(const char *symbol, Families families, EntryPoint *entry) {
  Role role = role_of_entry(symbol, families, entry);
  if (role) return role;
  if (is_core(symbol, families)) return ROLE_CORE;
  return has_mark(symbol, families, own_marks, G_N_ELEMENTS(own_marks)) ? ROLE_OWN : ROLE_NONE;
}

bool is_own_variable(const char *symbol, Families families) {
  return has_mark(symbol, families, variable_marks, G_N_ELEMENTS(variable_marks));
}

bool is_same_function(const char *symbol, const char *other) {
  size_t length = stem_length(symbol);
  return length == stem_length(other) && strncmp(symbol, other, length) == 0;
}
