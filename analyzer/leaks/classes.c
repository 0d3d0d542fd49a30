#include "leaks/classes.h"

#include "symbols/names.h"
#include "types/library.h"

#include <string.h>

#define VTABLE_PREFIX "vtable for "

typedef struct {
  Classes classes;
  const BlockIndex *index;
  uint32_t next; /* Objects come in order of address, often in neighbouring blocks. */
} Matcher;

static uint32_t block_at(Matcher *matcher, uint64_t address) {
  enum { NEARBY = 8 };
  uint32_t block = matcher->next;
  for (int i = 0; i < NEARBY && block_index_start(matcher->index, block) < address; i++) block++;
  if (block_index_start(matcher->index, block) < address)
    block = block_index_first_above(matcher->index, address);
  matcher->next = block;
  return block < matcher->index->count && block_index_start(matcher->index, block) == address
             ? block
             : NO_BLOCK;
}

static void match_object(void *self, uint64_t address, uint32_t vtable) {
  Matcher *matcher = self;
  uint32_t block = block_at(matcher, address);
  if (block == NO_BLOCK || vtable >= UINT16_MAX) return;
  uint64_t size = block_index_at(matcher->index, block)->size;
  Class *class = &matcher->classes.all[vtable];
  if (size < sizeof(uint64_t)) return;
  class->least_bytes = MIN(class->least_bytes, size);
  matcher->classes.numbers[block] = (uint16_t)(vtable + 1);
}

Classes classes_find(const ScanLayout *layout, const BlockIndex *index) {
  const GArray *vtables = layout->objects.vtables;
  if (!vtables->len) return (Classes){0};
  Matcher matcher = {{g_new(Class, vtables->len), HUGE_ARRAY(uint16_t, (size_t)index->count + 1)},
                     .index = index};
  for (guint i = 0; i < vtables->len; i++)
    matcher.classes.all[i] =
        (Class){&g_array_index(vtables, ScanVtable, i), .least_bytes = UINT64_MAX};
  scan_objects_visit(&layout->objects, match_object, &matcher);
  return matcher.classes;
}

void classes_clear(Classes *classes) {
  g_free(classes->all);
  huge_free(classes->numbers);
}

/* Without RTTI, only the symbol table tells. */
static char *demangled_name(const ScanVtable *vtable, const Module *module, uint64_t offset) {
  g_autofree char *symbol = g_strconcat("_ZTV", vtable->mangled + (*vtable->mangled == '*'), NULL);
  g_autofree char *demangled = *vtable->mangled ? name_demangle(symbol) : NULL;
  uint64_t within = 0;
  const char *name = demangled;
  if (!name && module) name = module_symbols_variable(module->symbols, offset, &within);
  return name && g_str_has_prefix(name, VTABLE_PREFIX) ? g_strdup(name + strlen(VTABLE_PREFIX))
                                                       : NULL;
}

/* A function's address leads straight to its unit, where a name takes a search. */
static Type *type_by_methods(const Class *class, const char *name, Types *types,
                             RootMap *root_map) {
  Type *type = NULL;
  for (size_t i = 0; !type && i < MOST_VTABLE_FUNCTIONS && class->vtable->functions[i]; i++) {
    uint64_t offset = 0;
    const Module *module = root_map_module(root_map, class->vtable->functions[i], &offset);
    if (module && !module->runtime) type = types_of_method(types, module, offset, name);
  }
  return type;
}

/* A virtual destructor tells operator delete the class's size. 0 if none was found. */
static uint64_t deleted_bytes(const Class *class, Types *types, RootMap *root_map) {
  uint32_t largest = 0;
  for (size_t i = 0; i < MOST_VTABLE_FUNCTIONS && class->vtable->functions[i]; i++) {
    uint64_t offset = 0;
    const Module *module = root_map_module(root_map, class->vtable->functions[i], &offset);
    uint32_t bytes = module ? types_deleted_bytes(types, module, offset, class->least_bytes) : 0;
    largest = MAX(largest, bytes);
  }
  return largest;
}

static Type *find_type(const Class *class, const char *name, const Module *module, Types *types,
                       RootMap *root_map) {
  if (!module || module->runtime) return NULL;
  Type *type = type_by_methods(class, name, types, root_map) ?: types_of_class(types, module, name);
  return type && type->bytes ? type : NULL;
}

/* Even the smallest block with a class's vtable may only have it as its first member. But no class
 * of the program's has a control block of the library's for a member. */
void class_describe(Class *class, Analysis *analysis, RootMap *root_map) {
  if (class->is_described) return;
  class->is_described = true;
  uint64_t offset = 0;
  const Module *module = root_map_module(root_map, class->vtable->address, &offset);
  g_autofree char *name = demangled_name(class->vtable, module, offset);
  if (!name) return;
  class->type = find_type(class, name, module, analysis->types, root_map);
  g_autofree char *tidy = type_name_tidy(name), *value = library_value_name(tidy);
  bool needs_size = !class->type && !value;
  uint64_t bytes = needs_size ? deleted_bytes(class, analysis->types, root_map) : 0;
  if (bytes) class->least_bytes = bytes;
  g_autofree char *vague = needs_size && !bytes ? g_strdup_printf("{%s, ...}", tidy) : NULL;
  class->name = symbolizer_intern(analysis->code->symbolizer, value ?: vague ?: tidy);
}
