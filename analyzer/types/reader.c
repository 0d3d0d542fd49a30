#include "types/reader.h"

#include "common/os/arithmetic.h"
#include "symbols/dies.h"
#include "types/library.h"

#include <string.h>

enum { WORD_BYTES = sizeof(uint64_t), DEEPEST_LAYER = 16, B_TREE_EDGES = 12, HINTING_FRAMES = 8 };

typedef struct {
  Types *types;
  DebugInfo *info;
} Reader;

Finder *types_finder(Types *types, DebugInfo *info) {
  Finder *finder = g_hash_table_lookup(types->finders, info);
  if (!finder) g_hash_table_insert(types->finders, info, finder = finder_new(info));
  if (!types->code) return finder;
  unsigned depth = 0;
  FOR_EACH_FRAME(id, types->code->stacks, types->expected) {
    const Frame *frame = code_frame(types->code, id);
    if (frame->module && module_symbols_reads(frame->module->symbols, info))
      finder_hint(finder, frame->offset - 1);
    if (++depth == HINTING_FRAMES) break;
  }
  return finder;
}

static bool enter_type_once(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), die) != NULL;
}

static bool is_alias(Dwarf_Die *die) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* Moves past typedefs and qualifiers, and sets `*alias` to the last typedef. False for void. */
static bool peel(Dwarf_Die *die, const char **alias) {
  for (int i = 0; i < 4 * MOST_REFERENCES; i++) {
    if (die_follow(die, DW_AT_signature)) continue;
    if (!is_alias(die)) return true;
    if (dwarf_tag(die) == DW_TAG_typedef) *alias = dwarf_diename(die);
    if (!enter_type_once(die)) break;
  }
  return false;
}

Type *type_of_die(Types *types, DebugInfo *info, Dwarf_Die die) {
  const char *alias = NULL;
  if (!peel(&die, &alias)) return NULL;
  Type *type = g_hash_table_lookup(types->by_die, die.addr);
  if (!type) {
    type = types_add(types, (Type){.unread = info, .die = die});
    g_hash_table_insert(types->by_die, die.addr, type);
  }
  if (!type->name && alias && die_is_class(&die) && !dwarf_diename(&die))
    type->name = symbolizer_intern(types->symbolizer, alias);
  return type;
}

Type *type_in_die(Types *types, DebugInfo *info, Dwarf_Die die) {
  return enter_type_once(&die) ? type_of_die(types, info, die) : NULL;
}

Type *type_of_parameter(Types *types, DebugInfo *info, Dwarf_Die die, unsigned index) {
  FOR_EACH_CHILD(child, &die)
    if (dwarf_tag(&child) == DW_TAG_template_type_parameter && !index--)
      return type_in_die(types, info, child);
  return NULL;
}

static Type *type_in(Reader reader, Dwarf_Die die) {
  return type_in_die(reader.types, reader.info, die);
}

/* ---- Names ----------------------------------------------------------------------------------- */

static bool is_pointer(Dwarf_Die *die) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
         tag == DW_TAG_rvalue_reference_type;
}

/* It opens no type, so it searches for no definition. */
static const char *name_of(Reader reader, Type *type) {
  g_autoptr(GString) stars = g_string_new(NULL);
  for (; type && !type->name && stars->len < DEEPEST_LAYER && type->die.addr &&
         is_pointer(&type->die) && !dwarf_diename(&type->die);
       type = type_in(reader, type->die))
    g_string_append(stars, stars->len ? "*" : " *");
  if (type && !type->name && type->die.addr) {
    g_autofree char *whole = debug_info_qualified_name(reader.info, type->die);
    g_autofree char *tidy = whole ? type_name_tidy(whole) : NULL;
    type->name = symbolizer_intern(reader.types->symbolizer, tidy);
  }
  const char *name = type ? type->name : "void";
  return name ? types_format(reader.types, "%s%s", name, stars->str) : NULL;
}

/* ---- Classes, as they are declared ----------------------------------------------------------- */

static Type *plain_word(Types *types, uint32_t flags) {
  return types_add(types, (Type){.kind = TYPE_PLAIN, .flags = flags, .bytes = WORD_BYTES});
}

/* False for what is static, a bit-field, or a virtual base, whose place varies. */
static bool find_offset(Dwarf_Die *member, Dwarf_Word *offset) {
  int tag = dwarf_tag(member);
  *offset = 0;
  return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
         !dwarf_hasattr(member, DW_AT_declaration) && !dwarf_hasattr(member, DW_AT_bit_size) &&
         (!dwarf_hasattr(member, DW_AT_data_member_location) ||
          die_number(member, DW_AT_data_member_location, offset));
}

static void add_member(Reader reader, Type *type, Dwarf_Die *die, bool is_named) {
  Member member = {.type = NULL};
  if (!find_offset(die, &member.offset) || !(member.type = type_in(reader, *die))) return;
  const char *name = dwarf_tag(die) == DW_TAG_member ? dwarf_diename(die) : NULL;
  if (name && g_str_has_prefix(name, "_vptr"))
    member.type = plain_word(reader.types, TYPE_IS_VTABLE);
  else if (!is_named && library_member_is_end(name))
    member.type = plain_word(reader.types, 0);
  else if (is_named && name && type->flags & TYPE_IS_RUSTS && g_str_has_prefix(name, "__"))
    member.name = symbolizer_intern(reader.types->symbolizer, name + strlen("__")); /* x.0 */
  else if (is_named)
    member.name = symbolizer_intern(reader.types->symbolizer, name);
  type_add_member(type, member);
}

static void add_variants(Reader reader, Type *type, Dwarf_Die *part) {
  type->kind = TYPE_CHOICE;
  FOR_EACH_CHILD(variant, part)
    if (dwarf_tag(&variant) == DW_TAG_variant)
      FOR_EACH_CHILD(member, &variant) add_member(reader, type, &member, false);
}

static bool is_flexible_array(Dwarf_Die die) {
  Dwarf_Word bytes = 0;
  return dwarf_tag(&die) == DW_TAG_array_type && (dwarf_aggregate_size(&die, &bytes) || !bytes);
}

/* A union with no name is its class's. */
static bool is_of_library(Reader reader, const Type *type) {
  Dwarf_Die scope = type->die;
  if (type->name || !debug_info_leave_scope(reader.info, &scope)) return library_has(type->name);
  g_autofree char *outer = debug_info_qualified_name(reader.info, scope);
  return library_has(outer);
}

static void read_members(Reader reader, Type *type) {
  bool is_librarys = is_of_library(reader, type);
  if (dwarf_tag(&type->die) == DW_TAG_union_type && !is_librarys) return;
  type->kind = dwarf_tag(&type->die) == DW_TAG_union_type ? TYPE_CHOICE : TYPE_RECORD;
  FOR_EACH_CHILD(child, &type->die)
    if (dwarf_tag(&child) == DW_TAG_variant_part)
      add_variants(reader, type, &child);
    else
      add_member(reader, type, &child, !is_librarys);
  for (guint i = 0; type->members && i < type->members->len; i++) {
    Type *member = g_array_index(type->members, Member, i).type;
    if (!member->die.addr) continue;
    if (is_pointer(&member->die) && type_in(reader, member->die) == type)
      type->flags |= TYPE_IS_CHAINED;
    if (i + 1 == type->members->len && is_flexible_array(member->die))
      type->spare_bytes = ANY_SPARE_BYTES;
  }
}

/* ---- Classes, as their library uses them ----------------------------------------------------- */

static Type *pointer_to(Types *types, Type *target, uint32_t flags) {
  return types_add(
      types, (Type){.kind = TYPE_POINTER, .flags = flags, .bytes = WORD_BYTES, .target = target});
}

/* A node's header is aligned to a word, so only more than that matters. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_LAYER bounds it.
static uint64_t alignment_of(Type *type, int depth) {
  enum { WIDE_BYTES = 2 * WORD_BYTES };
  Dwarf_Word most = WORD_BYTES;
  if (!type_open(type) || type->bytes % WIDE_BYTES || depth > DEEPEST_LAYER) return most;
  if (type->die.addr && die_number(&type->die, DW_AT_alignment, &most)) return MAX(most, 1U);
  if (type->flags & TYPE_IS_SCALAR && type->bytes) return WIDE_BYTES;
  if (type->kind == TYPE_ARRAY) return alignment_of(type->target, depth + 1);
  for (guint i = 0; type->members && i < type->members->len; i++) {
    const Member *member = &g_array_index(type->members, Member, i);
    uint64_t own = member->offset % WIDE_BYTES ? 0 : alignment_of(member->type, depth + 1);
    most = MAX(most, own);
  }
  return most;
}

static Type *node_for(Types *types, const LibraryClass *container, Type *value) {
  uint64_t offset = round_up(container->node.header_bytes, alignment_of(value, 0));
  Type *node = types_add(types, (Type){.kind = TYPE_RECORD,
                                       .flags = TYPE_IS_NODE,
                                       .name = value->name,
                                       .bytes = offset + value->bytes,
                                       .spare_bytes = container->node.spare + WORD_BYTES - 1});
  Type *link = pointer_to(types, node, TYPE_IS_LINK);
  for (uint64_t i = 0; i < container->node.links; i++)
    type_add_member(node, (Member){NULL, (container->node.first_link + i) * WORD_BYTES, link});
  type_add_member(node, (Member){NULL, offset, value});
  return node;
}

typedef struct {
  Reader reader;
  const char *base; /* Only pointers to this are meant, or with NULL all. */
  Type *pointer;    /* What those become. */
  Type *container;
} Retargeting;

static bool is_meant(const Retargeting *job, Type *target) {
  return !job->base || (target && g_str_has_prefix(name_of(job->reader, target) ?: "", job->base));
}

/* A hash table has an array of such pointers too. */
static Type *retargeted(const Retargeting *job, Dwarf_Die pointer) {
  Type *target = type_in(job->reader, pointer);
  if (job->base && target && is_pointer(&target->die))
    return is_meant(job, type_in(job->reader, target->die))
               ? pointer_to(job->reader.types, job->pointer, 0)
               : NULL;
  return is_meant(job, target) ? job->pointer : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_LAYER bounds it.
static void retarget(const Retargeting *job, Dwarf_Die part, uint64_t offset, int depth) {
  FOR_EACH_CHILD(child, &part) {
    Dwarf_Word within = 0;
    Type *member = find_offset(&child, &within) ? type_in(job->reader, child) : NULL;
    if (!member) continue;
    Type *pointer = is_pointer(&member->die) ? retargeted(job, member->die) : NULL;
    if (pointer) type_add_member(job->container, (Member){NULL, offset + within, pointer});
    if (die_is_class(&member->die) && depth < DEEPEST_LAYER &&
        dwarf_bytesize(&member->die) >= WORD_BYTES)
      retarget(job, member->die, offset + within, depth + 1);
  }
}

static void fold_container(Reader reader, Type *type, const LibraryClass *known) {
  Type *value = type_open(type_of_parameter(reader.types, reader.info, type->die, known->value));
  if (!value || !value->bytes) return;
  type->kind = TYPE_RECORD;
  if (known->fold == FOLD_INTO_VALUE) {
    type_add_member(type, (Member){NULL, 0, value});
    return;
  }
  if (known->fold == FOLD_DEQUE) {
    Type *row = pointer_to(reader.types, value, TYPE_IS_CONTAINER);
    row->name = value->name ? types_format(reader.types, "%s *", value->name) : NULL;
    type_add_member(type, (Member){NULL, 0, pointer_to(reader.types, row, 0)});
    return;
  }
  bool has_nodes = known->fold == FOLD_NODES;
  Type *pointer = pointer_to(reader.types, has_nodes ? node_for(reader.types, known, value) : value,
                             has_nodes ? TYPE_IS_LINK : 0);
  if (value->name) pointer->name = types_format(reader.types, "%s *", value->name);
  retarget(&(Retargeting){reader, known->node.base, pointer, type}, type->die, 0, 0);
}

/* An inner node is a leaf, and then its edges. */
static void add_b_tree_edges(Type *leaf) {
  leaf->spare_bytes = B_TREE_EDGES * WORD_BYTES;
  Type edges = {.kind = TYPE_ARRAY,
                .bytes = leaf->spare_bytes,
                .target = pointer_to(leaf->types, leaf, TYPE_IS_LINK)};
  type_add_member(leaf, (Member){NULL, leaf->bytes, types_add(leaf->types, edges)});
}

/* libc++ keeps make_shared's value in an array of bytes, at the end. */
static void add_hidden_value(Reader reader, Type *type) {
  Type *value = type_open(type_of_parameter(reader.types, reader.info, type->die, 0));
  if (value && type->members)
    g_array_index(type->members, Member, type->members->len - 1).type = value;
}

static void read_class(Reader reader, Type *type) {
  if (dwarf_hasattr(&type->die, DW_AT_declaration) &&
      !finder_define(types_finder(reader.types, reader.info), &type->die))
    return;
  const LibraryClass *known = library_class(type->name);
  type->bytes = (uint64_t)MAX(dwarf_bytesize(&type->die), 0);
  type->flags |= known->flags;
  if (dwarf_hasattr(&type->die, DW_AT_containing_type)) type->flags |= TYPE_IS_POLYMORPHIC;
  if (known->fold == FOLD_NOTHING || known->fold == FOLD_B_TREE)
    read_members(reader, type);
  else
    fold_container(reader, type, known);
  if (known->fold == FOLD_B_TREE) add_b_tree_edges(type);
  if (g_str_has_prefix(known->prefix, "std::__shared_ptr_emplace<")) add_hidden_value(reader, type);
  g_autofree char *value = library_value_name(type->name);
  if (value) type->name = symbolizer_intern(reader.types->symbolizer, value);
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void read_pointer(Reader reader, Type *type) {
  type->kind = TYPE_POINTER;
  type->bytes = WORD_BYTES;
  type->target = type_in(reader, type->die);
  if (!type->target || !die_is_class(&type->target->die)) return;
  const char *name = name_of(reader, type->target);
  if (!library_is_part_of_node(name)) return;
  type->target = NULL;
  type->flags |= TYPE_IS_LINK;
}

static void read_array(Reader reader, Type *type) {
  type->kind = TYPE_ARRAY;
  type->target = type_in(reader, type->die);
  if (is_flexible_array(type->die))
    type->spare_bytes = ANY_SPARE_BYTES;
  else
    dwarf_aggregate_size(&type->die, &type->bytes);
}

// NOLINTNEXTLINE(misc-no-recursion): a type counts as open before its parts are.
Type *type_open(Type *type) {
  if (!type || !type->unread) return type;
  Reader reader = {type->types, g_steal_pointer(&type->unread)};
  int tag = dwarf_tag(&type->die);
  if (tag != DW_TAG_array_type) type->name = name_of(reader, type);
  if (die_language(&type->die) == DW_LANG_Rust) type->flags |= TYPE_IS_RUSTS;
  if (is_pointer(&type->die)) {
    read_pointer(reader, type);
  } else if (tag == DW_TAG_array_type) {
    read_array(reader, type);
  } else if (die_is_class(&type->die)) {
    read_class(reader, type);
  } else {
    type->bytes = (uint64_t)MAX(dwarf_bytesize(&type->die), 0);
    type->flags |= TYPE_IS_SCALAR;
  }
  type->bytes = MIN(type->bytes, ANY_SPARE_BYTES);
  return type;
}
