#include "host/bindings.h"

#include "common/os/text.h"
#include "host/dynamic.h"
#include "host/exports.h"
#include "host/host.h"

#include <string.h>

/* ---- Which functions ------------------------------------------------------------------------- */

static unsigned version_of(const struct link_map *module, const ElfW(Sym) * symbol) {
  const ElfW(Half) *versions = dynamic_table(module, DT_VERSYM);
  const ElfW(Sym) *first = dynamic_table(module, DT_SYMTAB);
  return versions ? versions[symbol - first] : VER_NDX_GLOBAL;
}

static bool is_exported_function(const ElfW(Sym) * symbol) {
  return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
         ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
}

typedef struct {
  const char *name;
  const void *address;
  unsigned version;
} Hook;

/* A hook with no version stands for all versions that are the function `only`, if that is given. */
static void list_in(const struct link_map *library, Hook hook, const void *only) {
  DynamicSymbols symbols = dynamic_symbols(library);
  bool has_version = hook.version != VER_NDX_GLOBAL;
  for (ElfW(Sym) *symbol = symbols.first; symbol < symbols.end; symbol++) {
    const void *function = (const void *)(library->l_addr + symbol->st_value);
    if (!has_version && only && function != only) continue;
    if (!is_exported_function(symbol) || strcmp(symbols.names + symbol->st_name, hook.name) != 0)
      continue;
    if (!has_version || !((version_of(library, symbol) ^ hook.version) & VERSION_IS_OLD))
      exports_defer((Redirection){symbol, function, hook.address});
  }
}

/* Before glibc 2.34, libpthread has a fork and a system that only the loader's own lookups find. */
static void list_hook(Hook hook) {
  const void *next = host_next(hook.name);
  const struct link_map *library = next ? module_at(next) : NULL;
  if (!library) return;
  list_in(library, hook, next);
  for (const struct link_map *earlier = library->l_prev; earlier; earlier = earlier->l_prev)
    if (after_prefix(path_base(earlier->l_name), "libpthread")) list_in(earlier, hook, NULL);
}

void bindings_list_hooks(void) {
  if (!host.is_late) return;
  const struct link_map *own = module_at(bindings_list_hooks);
  DynamicSymbols hooks = dynamic_symbols(own);
  for (const ElfW(Sym) *hook = hooks.first; hook < hooks.end; hook++)
    if (is_exported_function(hook))
      list_hook((Hook){hooks.names + hook->st_name, (const void *)(own->l_addr + hook->st_value),
                       version_of(own, hook)});
}

/* ---- Changing them --------------------------------------------------------------------------- */

typedef struct {
  const Redirection *first, *end;
  bool undoes;
} Change;

static uintptr_t before(const Change *change, const Redirection *one) {
  return (uintptr_t)(change->undoes ? one->hook : one->function);
}

static uintptr_t after(const Change *change, const Redirection *one) {
  return (uintptr_t)(change->undoes ? one->function : one->hook);
}

static const char *name_of(const Redirection *one) {
  return (const char *)dynamic_table(module_at(one->function), DT_STRTAB) + one->symbol->st_name;
}

/* The name matters, since one function may be several: malloc and operator new, say. */
static void change_slot(const Change *change, uintptr_t *slot, const char *name) {
  uintptr_t value = (uintptr_t)slot % sizeof *slot ? 0 : *slot;
  for (const Redirection *one = change->first; one < change->end; one++)
    if (value == before(change, one) && strcmp(name, name_of(one)) == 0)
      exports_exchange(slot, value, after(change, one));
}

static void change_references(const Change *change, const struct link_map *module, int table_tag,
                              int size_tag) {
  const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
  const char *names = dynamic_table(module, DT_STRTAB);
  for (Relocations all = dynamic_relocations(module, table_tag, size_tag); all.first < all.end;
       all.first++)
    if (arch_relocation_is_address(ELF64_R_TYPE(all.first->r_info)))
      change_slot(change, (uintptr_t *)(module->l_addr + all.first->r_offset),
                  names + symbols[ELF64_R_SYM(all.first->r_info)].st_name);
}

/* From glibc 2.32 the loader looks its allocator up once, into variables that it then seals. Its
 * frees are how the recorder learns that a module has gone. */
static void change_loader(const Change *change, const struct dl_phdr_info *loader) {
  static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
  for (const ElfW(Phdr) *segment = loader->dlpi_phdr;
       segment < loader->dlpi_phdr + loader->dlpi_phnum; segment++) {
    if (segment->p_type != PT_GNU_RELRO) continue;
    uintptr_t *words = (uintptr_t *)(loader->dlpi_addr + segment->p_vaddr);
    for (size_t i = 0; i < segment->p_memsz / sizeof *words; i++)
      for (size_t j = 0; words[i] && j < COUNT_OF(names); j++)
        change_slot(change, &words[i], names[j]);
  }
}

/* While this is called back, no module can be unmapped. */
static int change_module(struct dl_phdr_info *info, size_t size, void *change) {
  (void)size;
  const struct link_map *module = _r_debug.r_map;
  while (module && module->l_name != info->dlpi_name) module = module->l_next;
  if (!module) return 0;
  change_references(change, module, DT_JMPREL, DT_PLTRELSZ);
  change_references(change, module, DT_RELA, DT_RELASZ);
  if (span_has(host.loader, (uintptr_t)module->l_ld)) change_loader(change, info);
  return 0;
}

static bool change_symbol(const Change *change, const Redirection *one) {
  uintptr_t bias = module_at(one->function)->l_addr;
  return exports_exchange(&one->symbol->st_value, before(change, one) - bias,
                          after(change, one) - bias);
}

static bool change_all(bool undoes) {
  static bool applied;
  size_t count = 0;
  const Redirection *first = exports_deferred(&count);
  if (applied != undoes || !count) return true;
  applied = !undoes;
  Change change = {first, first + count, undoes};
  bool all = true;
  for (const Redirection *one = first; one < change.end; one++) all &= change_symbol(&change, one);
  dl_iterate_phdr(change_module, &change);
  return all;
}

bool bindings_apply(void) { return change_all(false); }

void bindings_undo(void) { change_all(true); }
