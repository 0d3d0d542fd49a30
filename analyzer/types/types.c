#include "types/types.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "code/authors.h"
#include "symbols/dies.h"
#include "symbols/identity.h"
#include "types/reader.h"

#include <inttypes.h>
#include <string.h>

static void type_free(void *data) {
  Type *type = data;
  g_clear_pointer(&type->members, g_array_unref);
  g_clear_pointer(&type->slots, g_hash_table_unref);
  g_free(type);
}

static guint hash_slot(const void *element) {
  const Slot *slot = element;
  return (guint)hash_step((uintptr_t)slot->target, (uintptr_t)slot->field + slot->flags);
}

static gboolean same_slot(const void *left, const void *right) {
  const Slot *a = left, *b = right;
  return a->target == b->target && a->flags == b->flags && a->field == b->field &&
         a->link == b->link && a->starts_in_element == b->starts_in_element &&
         a->ends_in_element == b->ends_in_element;
}

static GHashTable *table_by_text(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

Types *types_new(Symbolizer *symbolizer) {
  Types types = {symbolizer,
                 .all = g_ptr_array_new_with_free_func(type_free),
                 .by_die = g_hash_table_new(NULL, NULL),
                 .slots = g_hash_table_new_full(hash_slot, same_slot, g_free, NULL),
                 .answers = table_by_text(),
                 .packed = table_by_text(),
                 .directories = table_by_text(),
                 .finders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)finder_free)};
  return g_memdup2(&types, sizeof types);
}

void types_free(Types *types) {
  GHashTable *tables[] = {types->by_die, types->slots,       types->answers,
                          types->packed, types->directories, types->finders};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
  g_ptr_array_unref(types->all);
  g_free(types);
}

void types_expect(Types *types, Code *code, StackId stack) {
  types->code = code;
  types->expected = stack;
}

/* ---- Questions and answers ------------------------------------------------------------------- */

typedef struct {
  Types *types;
  const Module *module;
  const char *topic;
  uint64_t offset;
  const char *name; /* May be NULL. */
} Question;

/* `info` is the module's, or NULL if it has none. */
typedef Answer (*Answerer)(const Question *question, DebugInfo *info);

/* The files come first. A pack has only what its maker was asked, but all that its types lead to.
 */
static Answer ask(Question question, Answerer answerer, bool needs_debug_info) {
  Types *types = question.types;
  g_autofree char *module = module_identity_key(&question.module->identity);
  char *text = g_strdup_printf("%s %" PRIx64 " %s %s", question.topic, question.offset,
                               question.name ?: "", module);
  const Answer *known = g_hash_table_lookup(types->answers, text);
  Answer answer = known ? *known : (Answer){0};
  if (!known) {
    DebugInfo *info = needs_debug_info ? module_symbols_debug_info(question.module->symbols) : NULL;
    const Answer *packed = g_hash_table_lookup(types->packed, text);
    if (info || !needs_debug_info) answer = answerer(&question, info);
    if (packed && !answer.type && !answer.detail) answer = *packed;
    type_open(answer.type);
  }
  g_hash_table_insert(types->answers, text, g_memdup2(&answer, sizeof answer));
  return answer;
}

static Answer answer_known(const Question *question, G_GNUC_UNUSED DebugInfo *info) {
  return (Answer){.detail = module_symbols_has_debug_info(question->module->symbols)};
}

bool types_are_known(Types *types, const Module *module) {
  return ask((Question){types, module, .topic = "known"}, answer_known, false).detail;
}

static Answer answer_variable(const Question *question, DebugInfo *info) {
  Dwarf_Die variable;
  bool found = finder_variable(types_finder(question->types, info), question->offset, &variable);
  return (Answer){found ? type_in_die(question->types, info, variable) : NULL, 0};
}

Type *types_of_variable(Types *types, const Module *module, uint64_t offset) {
  return ask((Question){types, module, "variable", offset, NULL}, answer_variable, true).type;
}

/* ---- Classes --------------------------------------------------------------------------------- */

/* A demangler and a compiler spell a template's arguments differently. */
static bool is_named_like(Dwarf_Die *type, const char *name) {
  const char *own_name = dwarf_diename(type);
  if (!own_name || !name) return false;
  g_autofree char *stem = g_strndup(own_name, strcspn(own_name, "<"));
  return strstr(name, stem) != NULL;
}

static Answer answer_method(const Question *question, DebugInfo *info) {
  g_autoptr(GArray) scopes = debug_info_functions(info, question->offset);
  if (!scopes->len) return (Answer){0};
  Dwarf_Die scope = die_declaration(g_array_index(scopes, Dwarf_Die, scopes->len - 1));
  bool found = debug_info_leave_scope(info, &scope) && die_is_class(&scope) &&
               is_named_like(&scope, question->name);
  return (Answer){found ? type_of_die(question->types, info, scope) : NULL, 0};
}

Type *types_of_method(Types *types, const Module *module, uint64_t offset, const char *name) {
  Question question = {types, module, "method", offset, name};
  if (!types_are_known(types, module)) return NULL;
  const char *function = module_symbols_symbol_at(module->symbols, offset);
  bool is_foreign =
      function && !(g_str_has_prefix(function, name) && function[strlen(name)] == ':');
  return is_foreign ? NULL : ask(question, answer_method, true).type;
}

static Answer answer_class(const Question *question, DebugInfo *info) {
  Dwarf_Die type;
  bool found = finder_class(types_finder(question->types, info), question->name, &type);
  return (Answer){found ? type_of_die(question->types, info, type) : NULL, 0};
}

Type *types_of_class(Types *types, const Module *module, const char *name) {
  return ask((Question){types, module, "class", 0, name}, answer_class, true).type;
}

static Answer answer_deleted(const Question *question, G_GNUC_UNUSED DebugInfo *info) {
  uint64_t most = g_ascii_strtoull(question->name, NULL, 0);
  return (Answer){
      .detail = module_symbols_deleted_bytes(question->module->symbols, question->offset, most)};
}

uint32_t types_deleted_bytes(Types *types, const Module *module, uint64_t offset, uint64_t most) {
  g_autofree char *limit = g_strdup_printf("%" PRIu64, most);
  return ask((Question){types, module, "deleted", offset, limit}, answer_deleted, false).detail;
}

/* ---- Allocating templates -------------------------------------------------------------------- */

/* An Answer's detail. Packs store these. */
enum {
  CALL_MAKES_ARRAY = 1,
  CALL_IS_STANDARD = 2, /* So is every function at the frame. With no type, its caller may tell. */
  CALL_IS_RUSTS = 4,
};

typedef struct {
  const char *pattern; /* Of its qualified name. */
  uint32_t detail;
  bool type_is_the_classs;
} Template;

static const Template TEMPLATES[] = {
    {"^std::*allocator<*>::allocate$", CALL_MAKES_ARRAY, true},
    {"^__gnu_cxx::new_allocator<*>::allocate$", CALL_MAKES_ARRAY, true},
    {"^std::make_unique<", 0, false},
    {"^std::__1::make_unique<", 0, false},
    {"^alloc::boxed::*::new<", CALL_IS_RUSTS, false},
    {"^alloc::raw_vec::*<", CALL_IS_RUSTS | CALL_MAKES_ARRAY, false},
    {"^alloc::vec::Vec<*>::push", CALL_IS_RUSTS | CALL_MAKES_ARRAY, false},
};

static Answer read_template(Types *types, DebugInfo *info, Dwarf_Die function, const char *name) {
  for (const Template *known = TEMPLATES; known < TEMPLATES + G_N_ELEMENTS(TEMPLATES); known++) {
    if (!pattern_matches(known->pattern, name) || strstr(name, "RawVecInner")) continue;
    Dwarf_Die generic = function;
    die_follow(&generic, DW_AT_abstract_origin);
    Dwarf_Die declared = die_declaration(function);
    if (known->type_is_the_classs && !debug_info_leave_scope(info, &declared)) break;
    Type *type = known->type_is_the_classs ? NULL : type_of_parameter(types, info, generic, 0);
    return (Answer){type ?: type_of_parameter(types, info, declared, 0), known->detail};
  }
  return (Answer){0};
}

static Answer answer_call(const Question *question, DebugInfo *info) {
  g_autoptr(GArray) scopes = debug_info_functions(info, question->offset - 1);
  Answer answer = {0};
  for (guint i = 0; i < scopes->len; i++) {
    Dwarf_Die function = g_array_index(scopes, Dwarf_Die, i);
    g_autofree char *name = debug_info_qualified_name(info, die_declaration(function));
    if (!name_is_standard(name)) return answer;
    if (!answer.type) answer = read_template(question->types, info, function, name);
  }
  answer.detail |= scopes->len ? CALL_IS_STANDARD : 0;
  return answer;
}

/* They know no type, and often come without debug information. */
static bool deals_in_bytes(const char *function) {
  static const char *const patterns[] = {"^operator new",
                                         "__rdl_",
                                         "__rust_",
                                         "^<alloc::alloc::Global",
                                         "^alloc::alloc::Global",
                                         "alloc::raw_vec::RawVecInner>",
                                         "^alloc::raw_vec::finish_grow"};
  for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
    if (pattern_matches(patterns[i], function)) return true;
  return false;
}

static Answer ask_about_call(Types *types, const Frame *frame) {
  if (!frame->module) return (Answer){0};
  if (deals_in_bytes(frame_function(frame))) return (Answer){.detail = CALL_IS_STANDARD};
  if (frame->module->runtime) return (Answer){0};
  return ask((Question){types, frame->module, "call", frame->offset, NULL}, answer_call, true);
}

/* rustc keeps one copy of the functions that compile alike, under the name of any of them. So one
 * that stands alone is believed only as far as its size, and its caller must bear it out. */
Allocated types_allocated_by(Types *types, Code *code, StackId stack) {
  const Type *merged = NULL;
  FOR_EACH_FRAME(id, code->stacks, stack) {
    Answer answer = ask_about_call(types, code_frame(code, id));
    bool is_standard = answer.detail & CALL_IS_STANDARD;
    if (merged && (!answer.type || answer.type->bytes != merged->bytes)) break;
    bool may_be_merged = is_standard && answer.detail & CALL_IS_RUSTS;
    if (answer.type && (!may_be_merged || (merged && merged->name == answer.type->name)))
      return (Allocated){answer.type, answer.detail & CALL_MAKES_ARRAY};
    if (!is_standard) break;
    merged = answer.type;
  }
  return (Allocated){0};
}

static Answer answer_array_new(const Question *question, G_GNUC_UNUSED DebugInfo *info) {
  const char *callee = module_symbols_callee(question->module->symbols, question->offset);
  return (Answer){.detail = callee && g_str_has_prefix(callee, "_Zna")};
}

/* The frames of a shared library's operator new are not kept, so it looks at the call itself. */
bool types_is_array_new(Types *types, Code *code, StackId stack) {
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const Frame *frame = code_frame(code, id);
    if (!frame->module) break;
    if (ask((Question){types, frame->module, "new[]", frame->offset, NULL}, answer_array_new, false)
            .detail)
      return true;
    if (!frame->module->allocator && !g_str_has_prefix(frame_function(frame) ?: "", "operator new"))
      break;
  }
  return false;
}
