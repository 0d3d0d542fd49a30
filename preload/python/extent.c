#include "python/extent.h"

#include "common/os/text.h"
#include "host/dynamic.h"

Extent python_extent;

typedef enum { NO_SIGN, OF_CPYTHON, OF_HOST } Sign;

/* Built-in modules and the host's own both have a PyInit_*. */
static Sign sign_of(const DynamicSymbols *symbols, const ElfW(Sym) * symbol) {
  if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return NO_SIGN;
  const char *name = symbols->names + symbol->st_name;
  if (after_prefix(name, "PyInit_")) return NO_SIGN;
  return after_prefix(name + (*name == '_'), "Py") ? OF_CPYTHON : OF_HOST;
}

/* The lowest such function from `start` on, or UINTPTR_MAX. */
static uintptr_t first_from(const DynamicSymbols *symbols, Sign sign, uintptr_t start) {
  uintptr_t first = UINTPTR_MAX;
  for (const ElfW(Sym) *symbol = symbols->first; symbol < symbols->end; symbol++)
    if (symbol->st_value >= start && symbol->st_value < first && sign_of(symbols, symbol) == sign)
      first = symbol->st_value;
  return first;
}

/* Where the last of CPython's functions that start below `limit` ends. */
static uintptr_t end_below(const DynamicSymbols *symbols, uintptr_t limit) {
  uintptr_t end = 0;
  for (const ElfW(Sym) *symbol = symbols->first; symbol < symbols->end; symbol++)
    if (symbol->st_value < limit && symbol->st_value + symbol->st_size > end &&
        sign_of(symbols, symbol) == OF_CPYTHON)
      end = symbol->st_value + symbol->st_size;
  return end;
}

static void find_runs(const struct link_map *module) {
  DynamicSymbols symbols = dynamic_symbols(module);
  for (uintptr_t limit = 0; limit != UINTPTR_MAX && python_extent.count < MOST_RUNS;) {
    uintptr_t start = first_from(&symbols, OF_CPYTHON, limit);
    if (start == UINTPTR_MAX) return;
    limit = first_from(&symbols, OF_HOST, start + 1);
    uintptr_t end = end_below(&symbols, limit);
    if (end > start)
      python_extent.runs[python_extent.count++] = (Span){module->l_addr + start, end - start};
  }
}

/* `main` and `_start` are what part CPython's runs from the host's code in the next section. */
void extent_find(const Module *module, bool is_alone) {
  python_extent = (Extent){0};
  if (is_alone)
    python_extent.runs[python_extent.count++] = module->span;
  else if (dynamic_symbol(module->handle, "main") && dynamic_symbol(module->handle, "_start"))
    find_runs(module->handle);
}
