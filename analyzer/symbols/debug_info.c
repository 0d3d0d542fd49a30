#include "symbols/debug_info.h"

#include "symbols/dies.h"
#include "symbols/names.h"
#include "symbols/parents.h"
#include "symbols/signature.h"
#include "symbols/units.h"

enum { MOST_QUALIFIERS = 32 }; /* A damaged file can make scopes circular. */

struct DebugInfo {
  Units *units;
  GStringChunk *strings;
  GHashTable *parents;
  GHashTable *function_names; /* The address of a declaring DIE -> its name, interned */
  GHashTable *file_names;     /* A name in one unit's file table -> its full path, interned */
};

DebugInfo *debug_info_open(const ElfFile *file, const SymbolOptions *options,
                           GStringChunk *strings) {
  Units *units = units_open(file, options);
  if (!units) return NULL;
  DebugInfo *info = g_new(DebugInfo, 1);
  *info = (DebugInfo){.units = units,
                      .strings = strings,
                      .parents = parents_new(),
                      .function_names = g_hash_table_new(NULL, NULL),
                      .file_names = g_hash_table_new(NULL, NULL)};
  return info;
}

void debug_info_close(DebugInfo *info) {
  units_close(info->units);
  g_hash_table_unref(info->parents);
  g_hash_table_unref(info->function_names);
  g_hash_table_unref(info->file_names);
  g_free(info);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static char *demangled_name(Dwarf_Die *die) {
  const char *mangled = text_attribute(die, DW_AT_linkage_name);
  if (!mangled) mangled = text_attribute(die, DW_AT_MIPS_linkage_name);
  return mangled ? name_demangle(mangled) : NULL;
}

static const char *qualifier_name(Dwarf_Die *scope, const char *member) {
  const char *name = dwarf_diename(scope);
  if (name) return name;
  if (dwarf_tag(scope) == DW_TAG_namespace) return "(anonymous namespace)";
  return g_str_has_prefix(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

bool debug_info_leave_scope(DebugInfo *info, Dwarf_Die *scope) {
  return parents_leave(info->parents, scope);
}

/* gcc gives no mangled name to what is private to a unit, such as lambdas and all in an anonymous
 * namespace. Their names are put together from the scopes around them. */
char *debug_info_qualified_name(DebugInfo *info, Dwarf_Die scope) {
  const char *own_name = dwarf_diename(&scope);
  if (!own_name) return NULL;
  GString *name = g_string_new(own_name);
  for (int i = 0; i < MOST_QUALIFIERS; i++) {
    scope = die_declaration(scope);
    if (!debug_info_leave_scope(info, &scope)) break;
    g_autofree char *function =
        dwarf_tag(&scope) == DW_TAG_subprogram ? demangled_name(&scope) : NULL;
    const char *qualifier = function ? function : qualifier_name(&scope, name->str);
    g_string_prepend(g_string_prepend(name, "::"), qualifier);
    if (function) break;
  }
  return g_string_free(name, FALSE);
}

static const char *function_name(DebugInfo *info, Dwarf_Die function) {
  die_follow(&function, DW_AT_abstract_origin);
  const char *known = g_hash_table_lookup(info->function_names, function.addr);
  if (known) return known;
  g_autofree char *name = demangled_name(&function);
  if (!name) name = debug_info_qualified_name(info, function);
  known = name_intern(info->strings, name);
  g_hash_table_insert(info->function_names, function.addr, (char *)known);
  return known;
}

/* Distributions build with relative directories, which must not be resolved against ours. */
static char *full_path(const char *name, const char *build_dir) {
  if (g_path_is_absolute(name)) return g_canonicalize_filename(name, NULL);
  if (build_dir && g_path_is_absolute(build_dir)) return g_canonicalize_filename(name, build_dir);
  return g_strdup(name);
}

static const char *file_name(DebugInfo *info, Dwarf_Die *unit, const char *name) {
  if (!name) return NULL;
  const char *known = g_hash_table_lookup(info->file_names, name);
  if (known) return known;
  g_autofree char *path = full_path(name, text_attribute(unit, DW_AT_comp_dir));
  known = name_intern(info->strings, path);
  g_hash_table_insert(info->file_names, (char *)name, (char *)known);
  return known;
}

static SourceFrame line_at(DebugInfo *info, Dwarf_Die *unit, uint64_t address) {
  Dwarf_Line *row = dwarf_getsrc_die(unit, address);
  int line = 0;
  if (!row || dwarf_lineno(row, &line) != 0) return (SourceFrame){0};
  return (SourceFrame){.file = file_name(info, unit, dwarf_linesrc(row, NULL, NULL)),
                       .line = (uint32_t)line};
}

static SourceFrame line_of_call(DebugInfo *info, Dwarf_Die *unit, Dwarf_Die *call) {
  Dwarf_Word file = 0, line = 0;
  Dwarf_Files *files = NULL;
  if (!die_number(call, DW_AT_call_file, &file) || dwarf_getsrcfiles(unit, &files, NULL) != 0)
    return (SourceFrame){0};
  die_number(call, DW_AT_call_line, &line);
  return (SourceFrame){.file = file_name(info, unit, dwarf_filesrc(files, file, NULL, NULL)),
                       .line = (uint32_t)line};
}

void debug_info_frames(DebugInfo *info, uint64_t address, const char *function, GArray *frames) {
  Dwarf_Die unit, scope;
  if (!units_find(info->units, address, &unit)) return;
  const UnitScopes *scopes = units_scopes(info->units, &unit);
  SourceFrame frame = {0};
  if (!unit_scopes_shadowed(scopes, address)) frame = line_at(info, &unit, address);

  bool in_scope = unit_scopes_at(scopes, address, &scope);
  while (in_scope && dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
    frame.function = function_name(info, scope);
    frame.signature = signature_of(scope);
    g_array_append_val(frames, frame);
    frame = line_of_call(info, &unit, &scope);
    in_scope = unit_scopes_leave(scopes, &scope);
  }
  frame.function = function || !in_scope ? function : function_name(info, scope);
  if (in_scope) frame.signature = signature_of(scope);
  g_array_append_val(frames, frame);
}

GArray *debug_info_functions(DebugInfo *info, uint64_t address) {
  GArray *functions = g_array_new(false, false, sizeof(Dwarf_Die));
  Dwarf_Die unit, scope;
  if (!units_find(info->units, address, &unit)) return functions;
  const UnitScopes *scopes = units_scopes(info->units, &unit);
  for (bool more = unit_scopes_at(scopes, address, &scope); more;
       more = dwarf_tag(&scope) == DW_TAG_inlined_subroutine && unit_scopes_leave(scopes, &scope))
    g_array_append_val(functions, scope);
  return functions;
}

bool debug_info_unit(DebugInfo *info, uint64_t address, Dwarf_Die *unit) {
  return units_find(info->units, address, unit);
}

const ElfFile *debug_info_file(const DebugInfo *info) { return units_file(info->units); }

Dwarf *debug_info_dwarf(const DebugInfo *info) { return units_dwarf(info->units); }

bool debug_info_missed_inlines(const DebugInfo *info) {
  return units_missed_split_unit(info->units);
}
