#include "types/types.h"

#include "base/hash.h"
#include "symbols/dies.h"
#include "symbols/identity.h"
#include "types/question.h"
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

/* The files come first. A pack has only what its maker was asked, but all that its types lead to.
 */
Answer types_ask(Question question, Answerer answerer, bool needs_debug_info) {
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
  return types_ask((Question){types, module, .topic = "known"}, answer_known, false).detail;
}

static Answer answer_variable(const Question *question, DebugInfo *info) {
  Dwarf_Die variable;
  bool found = finder_variable(types_finder(question->types, info), question->offset, &variable);
  return (Answer){found ? type_in_die(question->types, info, variable) : NULL, 0};
}

Type *types_of_variable(Types *types, const Module *module, uint64_t offset) {
  return types_ask((Question){types, module, "variable", offset, NULL}, answer_variable, true).type;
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
  return is_foreign ? NULL : types_ask(question, answer_method, true).type;
}

static Answer answer_class(const Question *question, DebugInfo *info) {
  Dwarf_Die type;
  bool found = finder_class(types_finder(question->types, info), question->name, &type);
  return (Answer){found ? type_of_die(question->types, info, type) : NULL, 0};
}

Type *types_of_class(Types *types, const Module *module, const char *name) {
  return types_ask((Question){types, module, "class", 0, name}, answer_class, true).type;
}

static Answer answer_deleted(const Question *question, G_GNUC_UNUSED DebugInfo *info) {
  uint64_t most = g_ascii_strtoull(question->name, NULL, 0);
  return (Answer){
      .detail = module_symbols_deleted_bytes(question->module->symbols, question->offset, most)};
}

uint32_t types_deleted_bytes(Types *types, const Module *module, uint64_t offset, uint64_t most) {
  g_autofree char *limit = g_strdup_printf("%" PRIu64, most);
  return types_ask((Question){types, module, "deleted", offset, limit}, answer_deleted, false)
      .detail;
}
