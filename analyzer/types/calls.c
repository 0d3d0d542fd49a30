/* What the code on a block's stack says of its type. */
#include "types/question.h"

#include "base/pattern.h"
#include "code/authors.h"
#include "symbols/dies.h"
#include "types/reader.h"
#include "types/types.h"

#include <inttypes.h>
#include <string.h>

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

static Answer read_call(const Question *question, DebugInfo *info) {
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

static bool is_from_gccs_lto(DebugInfo *info, uint64_t address) {
  Dwarf_Die unit;
  Dwarf_Attribute producer;
  return debug_info_unit(info, address, &unit) &&
         g_str_has_prefix(dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &producer)) ?: "",
                          "GNU GIMPLE");
}

/* One copy of a template may serve all types of a size, under the name of any. A linker that has
 * merged them keeps their symbols. gcc's LTO leaves no trace, and does it before it inlines. */
static Answer answer_call(const Question *question, DebugInfo *info) {
  Answer answer = read_call(question, info);
  bool may_be_anothers = answer.type && !(answer.detail & CALL_IS_RUSTS) &&
                         (is_from_gccs_lto(info, question->offset - 1) ||
                          module_symbols_is_merged(question->module->symbols, question->offset));
  return may_be_anothers ? (Answer){0} : answer;
}

/* They know no type, and often come without debug information. */
static bool deals_in_bytes(const char *function) {
  return matches_any(function,
                     ANY_OF("^operator new", "__rdl_", "__rust_", "^<alloc::alloc::Global",
                            "^alloc::alloc::Global", "alloc::raw_vec::RawVecInner>",
                            "^alloc::raw_vec::finish_grow"));
}

static Answer ask_about_call(Types *types, const Frame *frame) {
  if (!frame->module) return (Answer){0};
  if (deals_in_bytes(frame_function(frame))) return (Answer){.detail = CALL_IS_STANDARD};
  if (frame->module->runtime) return (Answer){0};
  return types_ask((Question){types, frame->module, "call", frame->offset, NULL}, answer_call,
                   true);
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

/* ---- The program's own functions ------------------------------------------------------------- */

/* An Answer's detail, whose type is a rival. Packs store these. */
enum {
  CALL_HAS_THE_TYPE = 1,
  CALL_PASSES_IT_ON = 2, /* Every function at the frame gives a pointer that has no type. */
};

typedef struct {
  Types *types;
  DebugInfo *info;
  uint64_t bytes;
  const char *name;
  Answer answer;
} Inquiry;

/* A parameter cannot be the new block, but shows that the function deals in its type. */
static void examine_variable(Inquiry *inquiry, Dwarf_Die variable) {
  Dwarf_Die pointer = variable, target;
  if (!die_enter_type(&pointer) || dwarf_tag(&pointer) != DW_TAG_pointer_type) return;
  target = pointer;
  if (!die_enter_type(&target) || !die_is_class(&target) ||
      (uint64_t)dwarf_bytesize(&target) != inquiry->bytes)
    return;
  Type *type = type_open(type_in_die(inquiry->types, inquiry->info, pointer));
  if (!type) return;
  if (g_strcmp0(type->name, inquiry->name) == 0)
    inquiry->answer.detail |= CALL_HAS_THE_TYPE;
  else if (!inquiry->answer.type && dwarf_tag(&variable) != DW_TAG_formal_parameter)
    inquiry->answer.type = type;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_BLOCK bounds it.
static void examine_scope(Inquiry *inquiry, Dwarf_Die *scope, int depth) {
  enum { DEEPEST_BLOCK = 32 };
  FOR_EACH_CHILD(child, scope) {
    int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) examine_variable(inquiry, child);
    if (tag == DW_TAG_lexical_block && depth < DEEPEST_BLOCK)
      examine_scope(inquiry, &child, depth + 1);
  }
}

static Answer answer_rival(const Question *question, DebugInfo *info) {
  char *name = NULL;
  Inquiry inquiry = {question->types, info, .bytes = g_ascii_strtoull(question->name, &name, 0)};
  inquiry.name = name + 1;
  g_autoptr(GArray) scopes = debug_info_functions(info, question->offset - 1);
  for (guint i = 0; i < scopes->len; i++) {
    Dwarf_Die function = g_array_index(scopes, Dwarf_Die, i);
    die_follow(&function, DW_AT_abstract_origin); /* That also has the variables that are gone. */
    g_autofree char *own_name = debug_info_qualified_name(info, die_declaration(function));
    if (!name_is_standard(own_name)) {
      examine_variable(&inquiry, function);
      examine_scope(&inquiry, &function, 0);
    }
    if (!die_gives_bytes(function)) return inquiry.answer;
  }
  inquiry.answer.detail |= scopes->len ? CALL_PASSES_IT_ON : 0;
  return inquiry.answer;
}

Type *types_rival_of(Types *types, Code *code, StackId stack, const Type *type) {
  g_autofree char *subject = g_strdup_printf("%" PRIu64 " %s", type->bytes, type->name);
  Type *rival = NULL;
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const Frame *frame = code_frame(code, id);
    if (!frame->module) break;
    if (frame->module->runtime || deals_in_bytes(frame_function(frame))) continue;
    Answer answer = types_ask((Question){types, frame->module, "rival", frame->offset, subject},
                              answer_rival, true);
    if (answer.detail & CALL_HAS_THE_TYPE) return NULL;
    rival = rival ?: answer.type;
    if (!(answer.detail & CALL_PASSES_IT_ON)) break;
  }
  return rival;
}

/* ---- new[] ----------------------------------------------------------------------------------- */

static Answer answer_array_new(const Question *question, G_GNUC_UNUSED DebugInfo *info) {
  const char *callee = module_symbols_callee(question->module->symbols, question->offset);
  return (Answer){.detail = callee && g_str_has_prefix(callee, "_Zna")};
}

/* The frames of a shared library's operator new are not kept, so it looks at the call itself. */
bool types_is_array_new(Types *types, Code *code, StackId stack) {
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const Frame *frame = code_frame(code, id);
    if (!frame->module) break;
    if (types_ask((Question){types, frame->module, "new[]", frame->offset, NULL}, answer_array_new,
                  false)
            .detail)
      return true;
    if (!frame->module->allocator && !g_str_has_prefix(frame_function(frame) ?: "", "operator new"))
      break;
  }
  return false;
}
