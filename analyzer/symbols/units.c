#include "symbols/units.h"

#include "symbols/inflate.h"
#include "symbols/locate.h"
#include "symbols/range_index.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

typedef struct {
  ElfFile *inflated;
  Dwarf *dwarf;
} OpenDwarf;

struct Units {
  const ElfFile *file;
  OpenDwarf own;
  OpenDwarf shared;
  ElfFile *shared_file;
  /* Range indexes of unit offsets. clang lists nothing in .debug_aranges, and a module may mix
   * compilers, so the first address that is not listed has every unit's own ranges read. */
  GArray *listed;
  GArray *all;
  GHashTable *scopes; /* Dwarf_CU * -> UnitScopes * */
  bool missed_split_unit;
};

static void close_dwarf(OpenDwarf *opened) {
  dwarf_end(opened->dwarf);
  elf_file_close(opened->inflated);
  *opened = (OpenDwarf){0};
}

static bool has_split_units(const OpenDwarf *opened) {
  if (!elf_file_section(opened->inflated, ".debug_addr")) return false;
  uint8_t type = 0;
  for (Dwarf_CU *unit = NULL;
       !dwarf_get_units(opened->dwarf, unit, &unit, NULL, &type, NULL, NULL);)
    if (type == DW_UT_skeleton) return true;
  return false;
}

static bool open_dwarf(OpenDwarf *opened, const ElfFile *file) {
  Compression compression = debug_compression(file);
  if (compression != COMPRESSION_NONE) {
    opened->inflated = inflate_debug_sections(file);
    if (opened->inflated)
      opened->dwarf = dwarf_begin_elf(opened->inflated->elf, DWARF_C_READ, NULL);
    /* libdw finds the .dwo files beside a module only through its descriptor. */
    if (!opened->dwarf || compression != COMPRESSION_ZLIB || !has_split_units(opened))
      return opened->dwarf != NULL;
    close_dwarf(opened);
  }
  opened->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  return opened->dwarf != NULL;
}

/* libdw would open the shared file by itself, but without checking its build id. */
static bool attach_shared_file(Units *units, const ElfFile *file, const SymbolOptions *options) {
  ModuleIdentity link = {0};
  const void *build_id = NULL;
  ssize_t bytes = dwelf_dwarf_gnu_debugaltlink(units->own.dwarf, &link.path, &build_id);
  if (bytes <= 0) return bytes == 0;
  link.build_id = build_id;
  link.build_id_bytes = (size_t)bytes;
  units->shared_file = locate_shared_debug_file(options, &link, file);
  if (!units->shared_file || !open_dwarf(&units->shared, units->shared_file)) return false;
  dwarf_setalt(units->own.dwarf, units->shared.dwarf);
  return true;
}

static GArray *read_listed_ranges(Dwarf *dwarf) {
  GArray *index = range_index_new();
  Dwarf_Aranges *ranges = NULL;
  size_t count = 0;
  if (dwarf_getaranges(dwarf, &ranges, &count) != 0) count = 0;
  for (size_t i = 0; i < count; i++) {
    Dwarf_Addr start = 0;
    Dwarf_Word bytes = 0;
    Dwarf_Off unit = 0;
    dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &bytes, &unit);
    if (start != 0) range_index_add(index, start, start + bytes, unit);
  }
  range_index_seal(index);
  return index;
}

static GArray *read_all_ranges(Dwarf *dwarf) {
  GArray *index = range_index_new();
  Dwarf_Die die;
  for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
    if (die.addr) add_die_ranges(index, &die, dwarf_dieoffset(&die));
  range_index_seal(index);
  return index;
}

Units *units_open(const ElfFile *file, const SymbolOptions *options) {
  Units *units = g_new0(Units, 1);
  units->file = file;
  units->scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_scopes_free);
  if (!open_dwarf(&units->own, file) || !attach_shared_file(units, file, options)) {
    units_close(units);
    return NULL;
  }
  units->listed = read_listed_ranges(units->own.dwarf);
  return units;
}

void units_close(Units *units) {
  g_hash_table_unref(units->scopes);
  g_clear_pointer(&units->listed, g_array_unref);
  g_clear_pointer(&units->all, g_array_unref);
  close_dwarf(&units->own);
  close_dwarf(&units->shared);
  elf_file_close(units->shared_file);
  g_free(units);
}

Dwarf *units_dwarf(const Units *units) { return units->own.dwarf; }

const ElfFile *units_file(const Units *units) { return units->own.inflated ?: units->file; }

bool units_find(Units *units, uint64_t address, Dwarf_Die *unit) {
  const IndexedRange *range = range_index_find(units->listed, address);
  if (!range) {
    if (!units->all) units->all = read_all_ranges(units->own.dwarf);
    range = range_index_find(units->all, address);
  }
  return range && dwarf_offdie(units->own.dwarf, range->value, unit);
}

const UnitScopes *units_scopes(Units *units, Dwarf_Die *die) {
  uint8_t type = 0;
  Dwarf_Die unit = *die, split = {0};
  dwarf_cu_info(die->cu, NULL, &type, &unit, &split, NULL, NULL, NULL);
  if (type == DW_UT_skeleton && split.cu) unit = split;
  units->missed_split_unit |= type == DW_UT_skeleton && !split.cu;
  UnitScopes *scopes = g_hash_table_lookup(units->scopes, unit.cu);
  if (scopes) return scopes;
  scopes = unit_scopes_new(&unit);
  g_hash_table_insert(units->scopes, unit.cu, scopes);
  return scopes;
}

bool units_missed_split_unit(const Units *units) { return units->missed_split_unit; }
