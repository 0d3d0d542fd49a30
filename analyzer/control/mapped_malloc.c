#include "control/mapped_malloc.h"

#include "base/text.h"
#include "common/allocators/signs.h"

#include <gelf.h>
#include <string.h>

enum { MOST_CODE_BYTES = 64 << 10 }; /* On each side of malloc(). */

typedef struct {
  const ElfFile *file;
  Elf_Data *table;
  size_t names;
  int next;
  GElf_Sym symbol;
  const char *name;
} Functions;

static Functions functions_in(const ElfFile *file, const char *section_name) {
  Elf_Scn *section = file ? elf_file_section(file, section_name) : NULL;
  GElf_Shdr header;
  if (!section || !gelf_getshdr(section, &header)) return (Functions){0};
  return (Functions){file, elf_getdata(section, NULL), .names = header.sh_link};
}

/* Goes on to the next function that the file defines, and does not keep to one source file. */
static bool next_function(Functions *all) {
  while (all->table && gelf_getsym(all->table, all->next++, &all->symbol)) {
    all->name = elf_strptr(all->file->elf, all->names, all->symbol.st_name);
    if (all->name && all->symbol.st_shndx != SHN_UNDEF &&
        GELF_ST_TYPE(all->symbol.st_info) == STT_FUNC &&
        GELF_ST_BIND(all->symbol.st_info) != STB_LOCAL)
      return true;
  }
  return false;
}

static uint64_t find_function(Functions all, const char *name) {
  while (next_function(&all))
    if (g_str_equal(all.name, name)) return all.symbol.st_value;
  return 0;
}

static bool is_part_of_malloc(const char *name) {
  static const char *const words[] = {"alloc", "free", "mall", "memalign", "morecore"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    if (strstr(name, words[i])) return true;
  return false;
}

/* Most of it has no symbol, but it is one object file: all between the nearest other functions. */
static void find_code(const MappedModule *module, GlibcPlace *place) {
  Functions all = functions_in(module->file, module->is_program ? ".symtab" : ".dynsym");
  uint64_t middle = find_function(all, "free");
  if (middle < MOST_CODE_BYTES / 2) return;
  uint64_t start = middle - MOST_CODE_BYTES / 2, end = middle + MOST_CODE_BYTES;
  while (next_function(&all)) {
    uint64_t at = all.symbol.st_value;
    if (is_part_of_malloc(all.name)) continue;
    if (at < middle) start = MAX(start, at + all.symbol.st_size);
    if (at > middle) end = MIN(end, at);
  }
  place->malloc_start = module->bias + start;
  place->malloc_end = module->bias + end;
}

/* Before glibc 2.32 the loader exports its own. A recorder that is loaded passes calls on. */
static bool replaces_malloc(const MappedModule *module) {
  if (mapped_module_is_glibc(module) || mapped_module_is_loader(module) ||
      mapped_module_is_named(module, "libheapledger"))
    return false;
  if (!module->file) return strstr(text_base_name(module->path), "malloc") != NULL;
  return find_function(functions_in(module->file, ".dynsym"), "malloc") != 0;
}

MappedMalloc mapped_malloc_find(const GPtrArray *modules) {
  const MappedModule *glibc = NULL, *other = NULL, *program = NULL;
  for (guint i = 0; i < modules->len; i++) {
    const MappedModule *module = modules->pdata[i];
    if (mapped_module_is_glibc(module)) glibc = module;
    if (module->is_program && module->is_for_glibc) program = module;
    if (!other && replaces_malloc(module)) other = module;
  }
  MappedMalloc found = {other ?: glibc ?: program, .is_glibc = !other && (glibc || program)};
  glibc = glibc ?: program;
  if (!glibc) return found;
  found.glibc = (GlibcPlace){glibc->start, glibc->end, .is_static = glibc->is_program};
  find_code(glibc, &found.glibc);
  return found;
}

static bool has_rust_allocator(const MappedModule *program) {
  Functions all = functions_in(program->file, ".dynsym");
  bool has_runtime = false;
  while (all.table && gelf_getsym(all.table, all.next++, &all.symbol)) {
    const char *name = elf_strptr(all.file->elf, all.names, all.symbol.st_name) ?: "";
    if (import_may_serve_rust(name)) return false;
    has_runtime |= g_str_equal(name, SIGN_OF_OWN_RUNTIME);
  }
  return has_runtime && file_is_rust(program->file->path);
}

Families mapped_hidden_allocator(const MappedModule *module) {
  if (!module->file || replaces_malloc(module) ||
      find_function(functions_in(module->file, ".dynsym"), SIGN_OF_CPYTHON))
    return 0;
  Families known = file_families(module->file->path);
  return !known && module->is_program && has_rust_allocator(module) ? FAMILY_RUST : known;
}
