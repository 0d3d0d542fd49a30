#include "common/allocators/entry_points.h"

#include "common/os/compiler.h"
#include "common/os/text.h"

#include <string.h>

/* A name is a prefix and a stem. A stem goes with the prefixes that share a bit with it. */
enum {
  C = 1,
  JE = 2,
  MI = 4,
  WHOLE_HEAP = 8,   /* mimalloc's, with a heap as the first argument. */
  THREAD_HEAP = 16, /* The same with one thread's part of a heap, from version 3. */
  HEAP = WHOLE_HEAP | THREAD_HEAP,
  TC = 32,
  CXX = 64,
  ALL = C | JE | MI | TC,
};

static const struct {
  const char *text;
  Families family;
  unsigned stems;
} prefixes[] = {
    {"", FAMILY_LIBC, C},
    {"__libc_", FAMILY_LIBC, C},
    {"", FAMILY_JEMALLOC, JE},
    {"je_", FAMILY_JEMALLOC, JE},
    {"_rjem_", FAMILY_JEMALLOC, JE},
    {"_rjem_je_", FAMILY_JEMALLOC, JE},
    {"je_je_", FAMILY_JEMALLOC, JE},
    {"_rjem_je_je_", FAMILY_JEMALLOC, JE},
    {"mi_", FAMILY_MIMALLOC, MI},
    {"mi_heap_", FAMILY_MIMALLOC, WHOLE_HEAP},
    {"mi_theap_", FAMILY_MIMALLOC, THREAD_HEAP},
    {"tc_", FAMILY_TCMALLOC, TC},
    {"_Z", FAMILY_OPERATORS, CXX},
};

/* The arguments are block, number of items, size, alignment, jemalloc's flags, or any other. A stem
 * that ends with * stands for all that start so, and the first match counts. */
static const struct {
  char text[28], arguments[MAX_ARGUMENTS];
  uint8_t kind, prefixes;
} stems[] = {
    {"malloc", "s", ENTRY_ALLOCATE, ALL | HEAP},
    {"calloc", "ns", ENTRY_ALLOCATE, ALL | HEAP},
    {"valloc", "s", ENTRY_ALLOCATE, ALL},
    {"pvalloc", "s", ENTRY_ALLOCATE, ALL},
    {"memalign", "as", ENTRY_ALLOCATE, ALL},
    {"aligned_alloc", "as", ENTRY_ALLOCATE, ALL},
    {"posix_memalign", "bas", ENTRY_ALLOCATE_INTO, ALL},
    {"realloc", "bs", ENTRY_RESIZE, ALL | HEAP},
    {"reallocarray", "bns", ENTRY_RESIZE, C | MI},
    {"free", "b", ENTRY_FREE, ALL},
    {"cfree", "b", ENTRY_FREE, C | MI | TC},
    {"free_sized", "b", ENTRY_FREE, ALL},
    {"free_aligned_sized", "b", ENTRY_FREE, ALL},
    {"malloc_usable_size", "", ENTRY_MEASURE, ALL},

    {"mallocx", "sf", ENTRY_ALLOCATE, JE},
    {"rallocx", "bsf", ENTRY_RESIZE, JE},
    {"xallocx", "bsnf", ENTRY_STRETCH, JE},
    {"dallocx", "b", ENTRY_FREE, JE},
    {"sdallocx", "b", ENTRY_FREE, JE},
    {"sdallocx_noflags", "b", ENTRY_FREE, JE},
    {"sallocx", "", ENTRY_MEASURE, JE},
    /* Those that Redis and Valkey add to their copies. */
    {"malloc_with_usize", "s", ENTRY_ALLOCATE, JE},
    {"calloc_with_usize", "ns", ENTRY_ALLOCATE, JE},
    {"realloc_with_usize", "bs", ENTRY_RESIZE, JE},
    {"free_with_usize", "b", ENTRY_FREE, JE},

    {"malloc_skip_new_handler", "s", ENTRY_ALLOCATE, TC},
    {"malloc_size", "", ENTRY_MEASURE, MI | TC},
    {"new", "s", ENTRY_NEW, MI | TC},
    {"new_nothrow", "s", ENTRY_NEW, MI | TC},
    {"new_aligned", "sa", ENTRY_NEW, MI | TC},
    {"new_aligned_nothrow", "sa", ENTRY_NEW, MI | TC},
    {"newarray_aligned*", "sa", ENTRY_NEW, TC},
    {"newarray*", "s", ENTRY_NEW, TC},
    {"delete*", "b", ENTRY_FREE, TC},

    {"zalloc", "s", ENTRY_ALLOCATE, MI | HEAP},
    {"mallocn", "ns", ENTRY_ALLOCATE, MI | HEAP},
    {"malloc_small", "s", ENTRY_ALLOCATE, MI | HEAP},
    {"zalloc_small", "s", ENTRY_ALLOCATE, MI | HEAP},
    {"malloc_aligned", "sa", ENTRY_ALLOCATE, MI | HEAP},
    {"zalloc_aligned", "sa", ENTRY_ALLOCATE, MI | HEAP},
    {"calloc_aligned", "nsa", ENTRY_ALLOCATE, MI | HEAP},
    {"malloc_aligned_at", "s", ENTRY_ALLOCATE, MI | HEAP},
    {"zalloc_aligned_at", "s", ENTRY_ALLOCATE, MI | HEAP},
    {"calloc_aligned_at", "ns", ENTRY_ALLOCATE, MI | HEAP},
    {"umalloc", "s", ENTRY_ALLOCATE, MI},
    {"ucalloc", "ns", ENTRY_ALLOCATE, MI},
    {"umalloc_small", "s", ENTRY_ALLOCATE, MI},
    {"uzalloc_small", "s", ENTRY_ALLOCATE, MI},
    {"umalloc_aligned", "sa", ENTRY_ALLOCATE, MI},
    {"uzalloc_aligned", "sa", ENTRY_ALLOCATE, MI},
    {"new_n", "ns", ENTRY_NEW, MI},
    {"alloc_new", "s", ENTRY_NEW, HEAP},
    {"alloc_new_n", "ns", ENTRY_NEW, HEAP},
    {"strdup", "", ENTRY_COPY_TEXT, MI | HEAP},
    {"strndup", "", ENTRY_COPY_TEXT, MI | HEAP},
    {"mbsdup", "", ENTRY_COPY_TEXT, MI},
    {"realpath", "-b", ENTRY_COPY_TEXT, MI | HEAP},
    {"expand", "bs", ENTRY_RESIZE, MI},
    {"_expand", "bs", ENTRY_RESIZE, MI},
    {"reallocn", "bns", ENTRY_RESIZE, MI | HEAP},
    {"rezalloc", "bs", ENTRY_RESIZE, MI | HEAP},
    {"recalloc", "bns", ENTRY_RESIZE, MI | HEAP},
    {"realloc_aligned", "bsa", ENTRY_RESIZE, MI | HEAP},
    {"rezalloc_aligned", "bsa", ENTRY_RESIZE, MI | HEAP},
    {"recalloc_aligned", "bnsa", ENTRY_RESIZE, MI | HEAP},
    {"realloc_aligned_at", "bs", ENTRY_RESIZE, MI | HEAP},
    {"rezalloc_aligned_at", "bs", ENTRY_RESIZE, MI | HEAP},
    {"recalloc_aligned_at", "bns", ENTRY_RESIZE, MI | HEAP},
    {"aligned_recalloc", "bnsa", ENTRY_RESIZE, MI},
    {"aligned_offset_recalloc", "bns", ENTRY_RESIZE, MI},
    {"new_realloc", "bs", ENTRY_RESIZE, MI},
    {"new_reallocn", "bns", ENTRY_RESIZE, MI},
    {"urealloc", "bs", ENTRY_RESIZE, MI},
    {"reallocarr", "bns", ENTRY_RESIZE_INTO, MI},
    {"reallocf", "bs", ENTRY_RESIZE_OR_FREE, MI | HEAP},
    {"free_size", "b", ENTRY_FREE, MI},
    {"free_size_aligned", "b", ENTRY_FREE, MI},
    {"free_aligned", "b", ENTRY_FREE, MI},
    {"free_small", "b", ENTRY_FREE, MI},
    {"ufree", "b", ENTRY_FREE, MI},
    {"usable_size", "", ENTRY_MEASURE, MI},
    {"destroy", "", ENTRY_DESTROY_HEAP, WHOLE_HEAP},
    {"new*", "", ENTRY_HOUSEKEEPING, WHOLE_HEAP},
    {"delete", "", ENTRY_HOUSEKEEPING, WHOLE_HEAP},
    {"pthread_done", "", ENTRY_HOUSEKEEPING, MI},

    /* The replaceable operators. Placement forms take other arguments, and allocate nothing. */
    {"nwm", "s", ENTRY_NEW, CXX},
    {"nam", "s", ENTRY_NEW, CXX},
    {"nwmRKSt9nothrow_t", "s", ENTRY_NEW, CXX},
    {"namRKSt9nothrow_t", "s", ENTRY_NEW, CXX},
    {"nwmSt11align_val_t*", "sa", ENTRY_NEW, CXX},
    {"namSt11align_val_t*", "sa", ENTRY_NEW, CXX},
    {"dlPv", "b", ENTRY_FREE, CXX},
    {"daPv", "b", ENTRY_FREE, CXX},
    {"dlPvm", "b", ENTRY_FREE, CXX},
    {"daPvm", "b", ENTRY_FREE, CXX},
    {"dlPvRKSt9nothrow_t", "b", ENTRY_FREE, CXX},
    {"daPvRKSt9nothrow_t", "b", ENTRY_FREE, CXX},
    {"dlPvSt11align_val_t*", "b", ENTRY_FREE, CXX},
    {"daPvSt11align_val_t*", "b", ENTRY_FREE, CXX},
    {"dlPvmSt11align_val_t", "b", ENTRY_FREE, CXX},
    {"daPvmSt11align_val_t", "b", ENTRY_FREE, CXX},
};

static bool matches(const char *pattern, const char *name) {
  for (; *pattern && *pattern == *name; pattern++) name++;
  return *pattern == '*' || *pattern == *name;
}

static uint8_t position(const char *arguments, char letter, unsigned skipped) {
  const char *found = strchr(arguments, letter);
  return found ? (uint8_t)(found - arguments + 1 + skipped) : 0;
}

static bool find_stem(const char *name, unsigned prefix, EntryPoint *entry) {
  for (size_t i = 0; i < COUNT_OF(stems); i++) {
    if (!(stems[i].prefixes & prefix) || !matches(stems[i].text, name)) continue;
    const char *arguments = stems[i].arguments;
    unsigned skipped = (prefix & HEAP) != 0;
    *entry = (EntryPoint){.kind = stems[i].kind,
                          .block = position(arguments, 'b', skipped),
                          .count = position(arguments, 'n', skipped),
                          .size = position(arguments, 's', skipped),
                          .alignment = position(arguments, 'a', skipped),
                          .jemalloc_flags = position(arguments, 'f', skipped)};
    return true;
  }
  return false;
}

bool entry_point_named(const char *name, Families families, EntryPoint *entry) {
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    const char *stem = prefixes[i].family & families ? after_prefix(name, prefixes[i].text) : NULL;
    if (stem && find_stem(stem, prefixes[i].stems, entry)) return true;
  }
  return false;
}

const char *family_name(Families families) {
  if (families & FAMILY_JEMALLOC) return "jemalloc";
  if (families & FAMILY_RUST) return "the #[global_allocator]";
  if (families & FAMILY_MIMALLOC) return "mimalloc";
  return families & FAMILY_TCMALLOC ? "tcmalloc" : "malloc";
}
