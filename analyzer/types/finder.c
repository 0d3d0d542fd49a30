#include "types/finder.h"

#include "base/order.h"
#include "symbols/dies.h"

#include <string.h>

enum { DEEPEST_NESTING = 64, ADDRESS_BYTES = sizeof(uint64_t), MOST_NAMESAKES = 64 };

typedef struct {
  Dwarf_Die die; /* Of its split half, once it has been read. */
  bool is_searched, is_hinted, variables_read, definitions_read;
} Unit;

typedef struct {
  uint64_t offset; /* In the table of addresses. */
  guint unit;
} TablePart;

struct Finder {
  DebugInfo *info;
  Dwarf *dwarf;
  GArray *units;        /* Unit */
  GArray *hinted;       /* guint: indexes of units. */
  GHashTable *mentions; /* What may be a variable's address -> a GSList of its units' indexes */
  bool has_tabled_locations;
  GHashTable *variables;                          /* An address -> Dwarf_Die * */
  GHashTable *definitions;                        /* A class's own name -> a GArray of Dwarf_Die */
  guint own_units;                                /* The rest are in the file that dwz shares. */
  guint next_for_variables, next_for_definitions; /* The units before those have been read. */
};

static void add_units(GArray *units, Dwarf *dwarf) {
  Unit unit = {0};
  for (Dwarf_CU *next = NULL;
       dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit.die, NULL) == 0;)
    if (unit.die.addr) g_array_append_val(units, unit);
}

Finder *finder_new(DebugInfo *info) {
  Finder finder = {
      info,
      debug_info_dwarf(info),
      g_array_new(false, false, sizeof(Unit)),
      .hinted = g_array_new(false, false, sizeof(guint)),
      .mentions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
      .variables = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .definitions =
          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref)};
  add_units(finder.units, finder.dwarf);
  finder.own_units = finder.units->len;
  add_units(finder.units, dwarf_getalt(finder.dwarf));
  return g_memdup2(&finder, sizeof finder);
}

void finder_free(Finder *finder) {
  g_array_unref(finder->units);
  g_array_unref(finder->hinted);
  g_hash_table_unref(finder->mentions);
  g_hash_table_unref(finder->variables);
  g_hash_table_unref(finder->definitions);
  g_free(finder);
}

static Unit *unit_at(const Finder *finder, guint index) {
  return &g_array_index(finder->units, Unit, index);
}

/* The entry whose children are the unit's: that of its .dwo file, if it is split. */
static Dwarf_Die contents_of(Unit *unit) {
  uint8_t type = 0;
  Dwarf_Die split = {0};
  dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
  return type == DW_UT_skeleton && split.cu ? split : unit->die;
}

void finder_hint(Finder *finder, uint64_t code) {
  Dwarf_Die die;
  if (!debug_info_unit(finder->info, code, &die)) return;
  for (guint i = 0; i < finder->own_units; i++) {
    if (unit_at(finder, i)->die.cu != die.cu || unit_at(finder, i)->is_hinted) continue;
    unit_at(finder, i)->is_hinted = true;
    g_array_append_val(finder->hinted, i);
  }
}

/* ---- Variables ------------------------------------------------------------------------------- */

static void note_mention(Finder *finder, const void *bytes, guint unit) {
  enum { OFFSET_BITS = 40 };
  uint64_t address = 0;
  memcpy(&address, bytes, sizeof address);
  if (!address || address >> OFFSET_BITS) return;
  GSList *units = g_hash_table_lookup(finder->mentions, GSIZE_TO_POINTER(address));
  if (units)
    units->next = g_slist_prepend(units->next, GUINT_TO_POINTER(unit));
  else
    g_hash_table_insert(finder->mentions, GSIZE_TO_POINTER(address),
                        g_slist_prepend(NULL, GUINT_TO_POINTER(unit)));
}

/* Decoding every entry of a large program takes seconds, and a search of their bytes a fiftieth of
 * that. So this only narrows down the units. A plain location is its length, DW_OP_addr, and the
 * address. */
static void note_plain_locations(Finder *finder, guint index) {
  Dwarf_Die *die = &unit_at(finder, index)->die;
  Dwarf_Off offset = dwarf_dieoffset(die), next = 0;
  if (unit_at(finder, index)->is_searched) return;
  unit_at(finder, index)->is_searched = true;
  if (dwarf_tag(die) == DW_TAG_type_unit ||
      dwarf_nextcu(finder->dwarf, offset - dwarf_cuoffset(die), &next, NULL, NULL, NULL, NULL) ||
      next < offset + 2 + ADDRESS_BYTES)
    return;
  const uint8_t *last = (const uint8_t *)die->addr + (next - offset) - 1 - ADDRESS_BYTES;
  for (const uint8_t *at = die->addr; (at = memchr(at, 1 + ADDRESS_BYTES, (size_t)(last - at)));)
    if (*++at == DW_OP_addr) note_mention(finder, at + 1, index);
}

static int by_offset(const void *a, const void *b) {
  return ORDER_OF(((const TablePart *)a)->offset, ((const TablePart *)b)->offset);
}

static GArray *table_parts(const Finder *finder) {
  GArray *parts = g_array_new(false, false, sizeof(TablePart));
  for (guint i = 0; i < finder->own_units; i++) {
    TablePart part = {.unit = i};
    Dwarf_Die *die = &unit_at(finder, i)->die;
    if (die_number(die, DW_AT_addr_base, &part.offset) ||
        die_number(die, DW_AT_GNU_addr_base, &part.offset))
      g_array_append_val(parts, part);
  }
  g_array_sort(parts, by_offset);
  return parts;
}

/* clang, and gcc for split units, keep addresses in a table. Most are of code. */
static void note_tabled_locations(Finder *finder) {
  finder->has_tabled_locations = true;
  Elf_Scn *section = elf_file_section(debug_info_file(finder->info), ".debug_addr");
  const Elf_Data *table = section ? elf_getdata(section, NULL) : NULL;
  if (!table || !table->d_buf) return;
  g_autoptr(GArray) parts = table_parts(finder);
  for (guint i = 0; i < parts->len; i++) {
    const TablePart *part = &g_array_index(parts, TablePart, i);
    uint64_t end = i + 1 < parts->len ? MIN(part[1].offset, table->d_size) : table->d_size;
    for (uint64_t at = part->offset; at < end && end - at >= ADDRESS_BYTES; at += ADDRESS_BYTES)
      note_mention(finder, (const char *)table->d_buf + at, part->unit);
  }
}

/* 0 unless it lies whole at a fixed address. */
static uint64_t address_of_variable(Dwarf_Die *variable) {
  Dwarf_Attribute location, entry;
  Dwarf_Block block;
  Dwarf_Op *operations = NULL;
  size_t count = 0;
  Dwarf_Addr address = 0;
  if (!dwarf_attr(variable, DW_AT_location, &location) || dwarf_formblock(&location, &block) != 0 ||
      !block.length ||
      (*block.data != DW_OP_addr && *block.data != DW_OP_addrx &&
       *block.data != DW_OP_GNU_addr_index) ||
      dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
    return 0;
  if (operations->atom == DW_OP_addr) return operations->number;
  return dwarf_getlocation_attr(&location, operations, &entry) == 0 &&
                 dwarf_formaddr(&entry, &address) == 0
             ? address
             : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_NESTING bounds it.
static void read_variables(Finder *finder, Dwarf_Die *scope, int depth, bool in_code) {
  FOR_EACH_CHILD(child, scope) {
    int tag = dwarf_tag(&child);
    uint64_t address = tag == DW_TAG_variable ? address_of_variable(&child) : 0;
    if (address && !g_hash_table_contains(finder->variables, GSIZE_TO_POINTER(address)))
      g_hash_table_insert(finder->variables, GSIZE_TO_POINTER(address),
                          g_memdup2(&child, sizeof child));
    bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
    if (depth < DEEPEST_NESTING && (tag == DW_TAG_namespace || (is_code && in_code)))
      read_variables(finder, &child, depth + 1, in_code);
  }
}

static bool recall_variable(const Finder *finder, uint64_t address, Dwarf_Die *variable) {
  const Dwarf_Die *known = g_hash_table_lookup(finder->variables, GSIZE_TO_POINTER(address));
  if (known) *variable = *known;
  return known != NULL;
}

static bool read_mentioned(Finder *finder, uint64_t address, Dwarf_Die *variable) {
  for (const GSList *next = g_hash_table_lookup(finder->mentions, GSIZE_TO_POINTER(address));
       !recall_variable(finder, address, variable); next = next->next) {
    if (!next) return false;
    Unit *unit = unit_at(finder, GPOINTER_TO_UINT(next->data));
    Dwarf_Die contents = contents_of(unit);
    if (unit->variables_read) continue;
    read_variables(finder, &contents, 0, false);
    unit->variables_read = !recall_variable(finder, address, variable);
    if (unit->variables_read) read_variables(finder, &contents, 0, true);
  }
  return true;
}

bool finder_variable(Finder *finder, uint64_t address, Dwarf_Die *variable) {
  if (!finder->has_tabled_locations) note_tabled_locations(finder);
  if (read_mentioned(finder, address, variable)) return true;
  for (guint i = 0; i < finder->hinted->len; i++)
    note_plain_locations(finder, g_array_index(finder->hinted, guint, i));
  while (!read_mentioned(finder, address, variable)) {
    if (finder->next_for_variables == finder->own_units) return false;
    note_plain_locations(finder, finder->next_for_variables++);
  }
  return true;
}

/* ---- Definitions ----------------------------------------------------------------------------- */

static void note_definition(Finder *finder, Dwarf_Die *type) {
  const char *name = dwarf_diename(type);
  if (!name) return;
  GArray *namesakes = g_hash_table_lookup(finder->definitions, name);
  if (!namesakes) {
    namesakes = g_array_new(false, false, sizeof(Dwarf_Die));
    g_hash_table_insert(finder->definitions, (void *)name, namesakes);
  }
  if (namesakes->len < MOST_NAMESAKES) g_array_append_val(namesakes, *type);
}

/* Most of a C++ unit is the standard library, whose templates are defined wherever they are used.
 * Its few classes that are not, such as streams, hold nothing of the program's. */
static bool is_worth_entering(Dwarf_Die *scope) {
  const char *name = dwarf_diename(scope);
  return !name || (strcmp(name, "std") != 0 && strcmp(name, "__gnu_cxx") != 0);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_NESTING bounds it.
static void read_definitions(Finder *finder, Dwarf_Die *scope, int depth) {
  FOR_EACH_CHILD(child, scope) {
    int tag = dwarf_tag(&child);
    bool is_defined = die_is_class(&child) && !dwarf_hasattr(&child, DW_AT_declaration);
    if (is_defined) note_definition(finder, &child);
    if (depth < DEEPEST_NESTING && (is_defined || tag == DW_TAG_namespace) &&
        is_worth_entering(&child))
      read_definitions(finder, &child, depth + 1);
  }
}

static bool read_definitions_of(Finder *finder, guint index) {
  Unit *unit = unit_at(finder, index);
  if (unit->definitions_read) return false;
  Dwarf_Die contents = contents_of(unit);
  read_definitions(finder, &contents, 0);
  return unit->definitions_read = true;
}

/* Of one more unit. False if none is left. */
static bool read_next_definitions(Finder *finder) {
  for (guint i = finder->hinted->len; i-- > 0;)
    if (read_definitions_of(finder, g_array_index(finder->hinted, guint, i))) return true;
  while (finder->next_for_definitions < finder->units->len)
    if (read_definitions_of(finder, finder->next_for_definitions++)) return true;
  return false;
}

static Dwarf_Die *namesake(const Finder *finder, const char *own_name, guint index) {
  GArray *namesakes = g_hash_table_lookup(finder->definitions, own_name);
  return namesakes && index < namesakes->len ? &g_array_index(namesakes, Dwarf_Die, index) : NULL;
}

static bool find_class(Finder *finder, const char *own_name, const char *name, Dwarf_Die *type) {
  for (guint i = 0;;) {
    Dwarf_Die *candidate = namesake(finder, own_name, i);
    if (!candidate && !read_next_definitions(finder)) return false;
    if (!candidate) continue;
    g_autofree char *found = debug_info_qualified_name(finder->info, *candidate);
    if (g_strcmp0(found, name) == 0) return *type = *candidate, true;
    i++;
  }
}

bool finder_class(Finder *finder, const char *name, Dwarf_Die *type) {
  const char *last = g_strrstr(name, "::");
  return !strpbrk(name, "<(") && find_class(finder, last ? last + 2 : name, name, type);
}

static bool is_in_c(Dwarf_Die *die) {
  int language = die_language(die);
  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
         language == DW_LANG_C11;
}

static Dwarf_Word declaring_line(Dwarf_Die *die) {
  Dwarf_Word line = 0;
  die_number(die, DW_AT_decl_line, &line);
  return line;
}

/* Each C file may have a `struct node` of its own. */
static bool find_c_struct(Finder *finder, const char *name, Dwarf_Die *type) {
  while (read_next_definitions(finder)) continue;
  Dwarf_Die *first = namesake(finder, name, 0), *other = NULL;
  for (guint i = 1; (other = namesake(finder, name, i)); i++)
    if (dwarf_bytesize(other) != dwarf_bytesize(first) ||
        declaring_line(other) != declaring_line(first))
      return false;
  if (first) *type = *first;
  return first != NULL;
}

bool finder_define(Finder *finder, Dwarf_Die *type) {
  const char *own_name = dwarf_diename(type);
  if (!own_name) return false;
  if (is_in_c(type)) return find_c_struct(finder, own_name, type);
  g_autofree char *name = debug_info_qualified_name(finder->info, *type);
  return !g_str_has_prefix(name, "std::") && !strstr(name, "(anonymous") &&
         find_class(finder, own_name, name, type);
}
