#include "code/code.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static void module_free(void *data) {
  Module *module = data;
  g_free((char *)module->identity.path);
  g_free((uint8_t *)module->identity.build_id);
  g_free(module);
}

static guint hash_frame(const void *data) {
  const Frame *frame = data;
  if (frame->module)
    return (guint)(hash_step(frame->offset, (uint64_t)frame->module->id << 40) >> 32);
  if (frame->key) return (guint)(frame->key >> 32);
  const SourceFrame *call = frame->source->frames;
  uint64_t hash = hash_step((uintptr_t)call->function, (uintptr_t)call->file);
  return (guint)(hash_step(hash, call->line) >> 32);
}

static gboolean same_frame(const void *left, const void *right) {
  const Frame *a = left;
  const Frame *b = right;
  if (a->module || b->module) return a->module == b->module && a->offset == b->offset;
  if (a->key || b->key) return a->key == b->key;
  const SourceFrame *x = a->source->frames;
  const SourceFrame *y = b->source->frames;
  return a->kind == b->kind && x->function == y->function && x->file == y->file &&
         x->line == y->line;
}

static FrameId add_frame(Code *code, Frame wanted) {
  wanted.id = code->frames->len;
  Frame *frame = g_memdup2(&wanted, sizeof wanted);
  g_ptr_array_add(code->frames, frame);
  g_hash_table_add(code->frame_set, frame);
  return frame->id;
}

FrameId code_intern_named_frame(Code *code, FrameKind kind, SourceFrame call) {
  g_autofree SourceFrames *source = g_malloc(sizeof *source + sizeof call);
  source->count = 1;
  source->frames[0] = (SourceFrame){
      symbolizer_intern(code->symbolizer, *call.function ? call.function : "[unnamed]"),
      symbolizer_intern(code->symbolizer, call.file), .line = call.line};
  Frame wanted = {.kind = kind, .source = source};
  const Frame *known = g_hash_table_lookup(code->frame_set, &wanted);
  if (known) return known->id;
  g_ptr_array_add(code->own_sources, g_steal_pointer(&source));
  return add_frame(code, wanted);
}

void code_set_package(Code *code, const char *file, const char *package) {
  file = symbolizer_intern(code->symbolizer, file);
  if (*package && !g_hash_table_contains(code->packages, file))
    g_hash_table_insert(code->packages, (void *)file,
                        (void *)symbolizer_intern(code->symbolizer, package));
}

FrameId code_intern_generated(Code *code, uint64_t key) {
  Frame wanted = {.kind = FRAME_IS_GENERATED,
                  .named_like = FRAME_UNKNOWN_CODE,
                  .key = key ?: 1,
                  .source = code_frame(code, FRAME_UNKNOWN_CODE)->source};
  const Frame *known = g_hash_table_lookup(code->frame_set, &wanted);
  return known ? known->id : add_frame(code, wanted);
}

void code_name_generated(Code *code, FrameId id, FrameId named) {
  ((Frame *)code->frames->pdata[id])->source = code_frame(code, named)->source;
  ((Frame *)code->frames->pdata[id])->named_like = named;
}

Code *code_new(const SymbolOptions *options) {
  Code *code = g_new(Code, 1);
  *code = (Code){.symbolizer = symbolizer_new(options),
                 .stacks = stacks_new(),
                 .modules = g_ptr_array_new_with_free_func(module_free),
                 .frames = g_ptr_array_new_with_free_func(g_free),
                 .own_sources = g_ptr_array_new_with_free_func(g_free),
                 .packages = g_hash_table_new(NULL, NULL),
                 .module_set = g_hash_table_new(NULL, NULL),
                 .frame_set = g_hash_table_new(hash_frame, same_frame),
                 .stack_by_source = g_hash_table_new(NULL, NULL)};
  code_intern_named_frame(code, FRAME_IS_GAP, (SourceFrame){.function = "[stack cut]"});
  code_intern_named_frame(code, FRAME_IS_GENERATED, (SourceFrame){.function = "[unknown code]"});
  return code;
}

void code_free(Code *code) {
  g_hash_table_unref(code->packages);
  g_hash_table_unref(code->module_set);
  g_hash_table_unref(code->frame_set);
  g_hash_table_unref(code->stack_by_source);
  g_ptr_array_unref(code->frames);
  g_ptr_array_unref(code->own_sources);
  g_ptr_array_unref(code->modules);
  stacks_free(code->stacks);
  symbolizer_free(code->symbolizer);
  g_free(code);
}

/* Before glibc 2.34, /proc names its files by their version, and not as the loader does. */
static void classify(Module *module) {
  const char *name = module->name;
  module->loader = starts_with_any(name, ANY_OF("ld-linux", "ld-2."));
  module->cxx_runtime = starts_with_any(name, ANY_OF("libstdc++.so", "libc++"));
  module->allocator = starts_with_any(name, ANY_OF("libjemalloc.so", "libmimalloc", "libtcmalloc"));
  module->runtime =
      module->loader || module->cxx_runtime || module->allocator ||
      starts_with_any(name, ANY_OF("libc.so", "libc-2.", "libm.so", "libm-2.", "libgcc_s.so"));
}

const Module *code_intern_module(Code *code, const ModuleIdentity *identity) {
  ModuleSymbols *symbols = symbolizer_module(code->symbolizer, identity);
  Module *module = g_hash_table_lookup(code->module_set, symbols);
  if (module) return module;
  module = g_new(Module, 1);
  *module = (Module){.id = code->modules->len, .identity = *identity, .symbols = symbols};
  module->identity.path = g_strdup(identity->path);
  module->identity.build_id = g_memdup2(identity->build_id, identity->build_id_bytes);
  module->name = text_base_name(module->identity.path);
  classify(module);
  g_ptr_array_add(code->modules, module);
  g_hash_table_insert(code->module_set, symbols, module);
  return module;
}

FrameId code_intern_frame(Code *code, const Module *module, uint64_t offset) {
  Frame wanted = {.module = module, .offset = offset};
  const Frame *known = g_hash_table_lookup(code->frame_set, &wanted);
  if (known) return known->id;
  module_symbols_note(module->symbols, offset);
  return add_frame(code, wanted);
}

static bool is_operator_new(const char *function) {
  return g_str_has_prefix(function ?: "", "operator new");
}

/* A stack starts at the allocator's caller, also where the standard operator new calls malloc. */
FrameId code_define_frame(Code *code, const Module *module, uint64_t offset) {
  if (g_str_has_prefix(module->name, "libheapledger.so")) return FRAME_HIDDEN;
  const Frame *known =
      g_hash_table_lookup(code->frame_set, &(Frame){.module = module, .offset = offset});
  if (known) return known->id;
  const char *function =
      module->cxx_runtime ? module_symbols_function(module->symbols, offset) : "";
  if (is_operator_new(function)) {
    module_symbols_note(module->symbols, offset);
    return FRAME_HIDDEN;
  }
  FrameId id = code_intern_frame(code, module, offset);
  ((Frame *)code->frames->pdata[id])->may_be_hidden = !function;
  return id;
}

static void archive_module(Code *code, Archive *archive, uint32_t id) {
  ModuleIdentity identity = {.path = ""};
  if (!archive->loading) identity = ((const Module *)code->modules->pdata[id])->identity;
  g_autofree char *path = g_strdup(identity.path);
  g_autoptr(GByteArray) build_id = g_byte_array_new();
  g_byte_array_append(build_id, identity.build_id, identity.build_id_bytes);
  archive_text(archive, &path);
  g_byte_array_set_size(build_id, archive_count(archive, build_id->len));
  archive_bytes(archive, build_id->data, build_id->len);
  ARCHIVE(archive, identity.file_size);
  ARCHIVE(archive, identity.mtime_ns);
  identity =
      (ModuleIdentity){path, build_id->data, build_id->len, identity.file_size, identity.mtime_ns};
  if (!archive->failed) archive_require(archive, code_intern_module(code, &identity)->id == id);
}

void code_note_callee(Code *code, FrameId id, uint64_t callee) {
  if (id < code->frames->len && callee < CALLEES)
    ((Frame *)code->frames->pdata[id])->callee = (uint8_t)callee;
}

typedef struct {
  uint64_t offset; /* Or the line of a named frame, whose strings follow the rows; or a key. */
  uint32_t module; /* Or, with a key, the frame that it is named like. */
  uint8_t kind;
  bool may_be_hidden, has_key;
  uint8_t callee;
} SavedFrame;

static SavedFrame saved_frame(const Frame *frame) {
  if (frame->key) return (SavedFrame){frame->key, frame->named_like, frame->kind, .has_key = true};
  if (!frame->module) return (SavedFrame){frame->source->frames[0].line, .kind = frame->kind};
  return (SavedFrame){frame->offset, frame->module->id, frame->kind, frame->may_be_hidden,
                      false,         frame->callee};
}

static bool load_frame(Code *code, SavedFrame row, FrameId id) {
  if (row.has_key) return code_intern_generated(code, row.offset) == id;
  if (row.module >= code->modules->len) return false;
  const Module *module = code->modules->pdata[row.module];
  FrameId loaded =
      (row.may_be_hidden ? code_define_frame : code_intern_frame)(code, module, row.offset);
  code_note_callee(code, loaded, row.callee);
  return loaded == id;
}

static void archive_named_frame(Code *code, Archive *archive, SavedFrame row, FrameId id) {
  SourceFrame call = archive->loading ? (SourceFrame){0} : code_frame(code, id)->source->frames[0];
  g_autofree char *function = g_strdup(call.function ?: "");
  g_autofree char *file = g_strdup(call.file ?: "");
  archive_text(archive, &function);
  archive_text(archive, &file);
  g_autofree char *package = g_strdup(g_hash_table_lookup(code->packages, call.file) ?: "");
  archive_text(archive, &package);
  if (archive->loading) code_set_package(code, file, package);
  call = (SourceFrame){function, file, .line = (uint32_t)row.offset};
  if (archive->loading)
    archive_require(archive, code_intern_named_frame(code, row.kind, call) == id);
}

static bool load_names(Code *code, const GArray *rows) {
  for (guint i = 0; i < rows->len; i++) {
    SavedFrame row = g_array_index(rows, SavedFrame, i);
    if (!row.has_key) continue;
    if (row.module >= code->frames->len || code_frame(code, row.module)->module) return false;
    code_name_generated(code, FRAME_FIRST_DEFINED + i, row.module);
  }
  return true;
}

void code_archive(Code *code, Archive *archive) {
  uint32_t modules = archive_count(archive, code->modules->len);
  for (uint32_t id = 0; id < modules && !archive->failed; id++) archive_module(code, archive, id);
  g_autoptr(GArray) rows = g_array_new(false, false, sizeof(SavedFrame));
  for (FrameId id = FRAME_FIRST_DEFINED; id < code->frames->len; id++) {
    SavedFrame row = saved_frame(code_frame(code, id));
    g_array_append_val(rows, row);
  }
  archive_array(archive, rows);
  for (guint i = 0; i < rows->len && !archive->failed; i++) {
    SavedFrame row = g_array_index(rows, SavedFrame, i);
    if (row.kind != FRAME_IS_NATIVE && !row.has_key)
      archive_named_frame(code, archive, row, FRAME_FIRST_DEFINED + i);
    else if (archive->loading)
      archive_require(archive, load_frame(code, row, FRAME_FIRST_DEFINED + i));
  }
  if (archive->loading && !archive->failed) archive_require(archive, load_names(code, rows));
}

/* The functions of heapledger.h are always inlined into their callers, and are of no interest. */
static const SourceFrames *without_api_calls(Code *code, const SourceFrames *source) {
  size_t hidden = 0;
  while (hidden + 1 < source->count &&
         g_str_has_suffix(source->frames[hidden].file ?: "", "/heapledger.h"))
    hidden++;
  if (!hidden) return source;
  size_t bytes = (source->count - hidden) * sizeof(SourceFrame);
  SourceFrames *rest = g_malloc(sizeof *rest + bytes);
  rest->count = source->count - hidden;
  memcpy(rest->frames, source->frames + hidden, bytes);
  g_ptr_array_add(code->own_sources, rest);
  return rest;
}

const SourceFrames *code_source(Code *code, FrameId id) {
  Frame *frame = code->frames->pdata[id];
  if (!frame->source)
    frame->source =
        without_api_calls(code, module_symbols_frames(frame->module->symbols, frame->offset));
  return frame->source;
}

bool call_next(CallWalk *walk, Call *call) {
  if (walk->next == walk->end) {
    FrameId id = 0;
    if (!stack_next(&walk->frames, &id)) return false;
    const SourceFrames *source = code_source(walk->code, id);
    walk->frame = code_frame(walk->code, id);
    walk->next = source->frames;
    walk->end = source->frames + source->count;
  }
  *call = (Call){walk->frame, walk->next++};
  return true;
}

const char *frame_function(const Frame *frame) {
  return frame->module ? module_symbols_function(frame->module->symbols, frame->offset)
                       : frame->source->frames[0].function;
}

const char *frame_language(const Frame *frame) {
  if (frame->kind == FRAME_IS_PYTHON) return "python";
  return frame->kind == FRAME_IS_GENERATED ? "jit" : "native";
}

bool code_calls_match(Code *code, FrameId id, const char *pattern) {
  const SourceFrames *source = code_source(code, id);
  for (size_t i = 0; i < source->count; i++)
    if (pattern_matches(pattern, source->frames[i].function)) return true;
  return false;
}

char *code_call_name(const Frame *frame, const SourceFrame *call) {
  if (call->function) return g_strdup(call->function);
  return g_strdup_printf("%s+0x%" PRIx64, frame->module->name, frame->offset);
}

/* The symbolizer interns its strings, so their addresses stand for them. */
static uint64_t hash_call(uint64_t hash, Call call) {
  const SourceFrame *source = call.source;
  hash = hash_step(hash, source->function ? (uintptr_t)source->function : call.frame->id);
  hash = hash_step(hash_step(hash, (uintptr_t)source->file), source->line);
  return hash_step(hash, source == call.frame->source->frames ? (uintptr_t)call.frame->module : 0);
}

uint64_t code_hash_source(Code *code, StackId stack, size_t left_out) {
  uint64_t hash = 0;
  CallWalk walk = call_walk(code, stack);
  for (Call call;
       (walk.next != walk.end || walk.frames.left > left_out) && call_next(&walk, &call);)
    hash = hash_call(hash, call);
  return hash;
}

StackId code_same_source(Code *code, StackId stack) {
  if (stack == NO_STACK) return stack;
  uint64_t hash = code_hash_source(code, stack, 0);
  StackId first =
      GPOINTER_TO_UINT(g_hash_table_lookup(code->stack_by_source, GSIZE_TO_POINTER(hash)));
  if (!first)
    g_hash_table_insert(code->stack_by_source, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(stack));
  return first ?: stack;
}
