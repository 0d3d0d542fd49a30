#include "export/perfetto_stacks.h"

#include "base/order.h"
#include "base/vector.h"

#include <string.h>

/* Perfetto drops a stack with no frames, and a frame with no mapping. So iid 1 stands for "none" in
 * both tables, and our ids follow it. A name has the iid of its frame, a path that of its mapping.
 */
enum { NONE_IID = 1, FIRST_IID = 2 };
enum { ADDRESSES_PER_PACKET = 1024 };

struct PerfettoStacks {
  PerfettoWriter *writer;
  Code *code;
  /* By iid: the sequence that it was last defined on, or 0. */
  Vector frame_sequences, mapping_sequences;
};

PerfettoStacks *perfetto_stacks_new(PerfettoWriter *writer, Code *code) {
  return g_memdup2(&(PerfettoStacks){.writer = writer, .code = code}, sizeof(PerfettoStacks));
}

void perfetto_stacks_free(PerfettoStacks *stacks) {
  vector_clear(&stacks->frame_sequences);
  vector_clear(&stacks->mapping_sequences);
  g_free(stacks);
}

static ProtobufCBinaryData text_bytes(const char *text) {
  return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

/* Perfetto tells modules apart by path and build id. Without one, the file's mtime stands in. */
static ProtobufCBinaryData build_id_of(const Module *module) {
  const ModuleIdentity *identity = &module->identity;
  if (identity->build_id_bytes)
    return (ProtobufCBinaryData){identity->build_id_bytes, (uint8_t *)identity->build_id};
  return (ProtobufCBinaryData){sizeof identity->mtime_ns, (uint8_t *)&identity->mtime_ns};
}

/* Perfetto puts a slash before a mapping's path if it has none, and symbols must match that. */
static char *path_of(const Module *module) {
  const char *path = module ? module->identity.path : "[unknown]";
  return g_strconcat(*path == '/' ? "" : "/", path, NULL);
}

/* An address within the call, as symbolizers expect. */
static uint64_t address_of(const Frame *frame) {
  return frame->module ? frame->offset - 1 : frame->id;
}

static bool is_new(Vector *sequences, uint64_t iid, uint32_t sequence) {
  uint32_t *last = VECTOR_AT(sequences, uint32_t, iid);
  if (*last == sequence) return false;
  *last = sequence;
  return true;
}

static void intern(PerfettoStacks *stacks, uint32_t sequence, Perfetto__InternedData *data) {
  perfetto_write(stacks->writer, PERFETTO_PACKET(sequence, .interned_data = data));
}

static uint64_t define_mapping(PerfettoStacks *stacks, uint32_t sequence, const Module *module) {
  uint64_t iid = module ? module->id + FIRST_IID : NONE_IID;
  if (!is_new(&stacks->mapping_sequences, iid, sequence)) return iid;
  g_autofree char *text = path_of(module);
  Perfetto__InternedString *path =
      PERFETTO(InternedString, interned_string, .iid = iid, .str = text_bytes(text));
  Perfetto__InternedString *build_id =
      PERFETTO(InternedString, interned_string, .iid = iid,
               .str = module ? build_id_of(module) : text_bytes(""));
  Perfetto__Mapping *mapping = PERFETTO(Mapping, mapping, .iid = iid, .build_id = iid,
                                        .n_path_string_ids = 1, .path_string_ids = &iid);
  intern(stacks, sequence,
         PERFETTO(InternedData, interned_data, .n_build_ids = 1, .build_ids = &build_id,
                  .n_mapping_paths = 1, .mapping_paths = &path, .n_mappings = 1,
                  .mappings = &mapping));
  return iid;
}

static char *function_of(Code *code, const Frame *frame) {
  const SourceFrames *calls = code_source(code, frame->id);
  return code_call_name(frame, &calls->frames[calls->count - 1]);
}

static void define_frame(PerfettoStacks *stacks, uint32_t sequence, uint64_t iid) {
  const Frame *frame = iid == NONE_IID ? NULL : code_frame(stacks->code, iid - FIRST_IID);
  g_autofree char *text = frame ? function_of(stacks->code, frame) : g_strdup("[no stack]");
  Perfetto__InternedString *name =
      PERFETTO(InternedString, interned_string, .iid = iid, .str = text_bytes(text));
  Perfetto__Frame *message =
      PERFETTO(Frame, frame, .iid = iid, .function_name_id = iid,
               .mapping_id = define_mapping(stacks, sequence, frame ? frame->module : NULL),
               .rel_pc = frame ? address_of(frame) : 0);
  intern(stacks, sequence,
         PERFETTO(InternedData, interned_data, .n_function_names = 1, .function_names = &name,
                  .n_frames = 1, .frames = &message));
}

/* The message and its frames are one block, to g_free. */
static Perfetto__Callstack *make_callstack(PerfettoStacks *stacks, uint32_t sequence, StackId id) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(stacks->code->stacks, id, frames), count = MAX(depth, 1);
  Perfetto__Callstack *callstack = g_malloc(sizeof *callstack + count * sizeof(uint64_t));
  uint64_t *iids = (uint64_t *)(callstack + 1);
  for (size_t i = 0; i < count; i++) {
    iids[i] = depth ? (uint64_t)frames[depth - 1 - i] + FIRST_IID : NONE_IID;
    if (is_new(&stacks->frame_sequences, iids[i], sequence))
      define_frame(stacks, sequence, iids[i]);
  }
  *callstack = *PERFETTO(Callstack, callstack, .iid = perfetto_stack_iid(id), .n_frame_ids = count,
                         .frame_ids = iids);
  return callstack;
}

void perfetto_stacks_define(PerfettoStacks *stacks, uint32_t sequence, const StackId *ids,
                            size_t count) {
  if (!count) return;
  g_autoptr(GPtrArray) callstacks = g_ptr_array_new_full(count, g_free);
  for (size_t i = 0; i < count; i++)
    g_ptr_array_add(callstacks, make_callstack(stacks, sequence, ids[i]));
  intern(stacks, sequence,
         PERFETTO(InternedData, interned_data, .n_callstacks = count,
                  .callstacks = (Perfetto__Callstack **)callstacks->pdata));
}

/* ---- Symbols -------------------------------------------------------------------------------- */

/* The result and all that it points to go into `garbage`. */
static Perfetto__AddressSymbols *make_symbols(Code *code, const Frame *frame, GPtrArray *garbage) {
  const SourceFrames *calls = code_source(code, frame->id);
  Perfetto__Line **lines = g_new(Perfetto__Line *, calls->count);
  g_ptr_array_add(garbage, lines);
  for (size_t i = 0; i < calls->count; i++) {
    const SourceFrame *call = &calls->frames[i];
    char *name = code_call_name(frame, call);
    g_ptr_array_add(garbage, name);
    lines[i] = perfetto_keep(garbage, PERFETTO(Line, line, .function_name = name,
                                               .source_file_name = (char *)call->file,
                                               .line_number = call->line));
  }
  return perfetto_keep(garbage, PERFETTO(AddressSymbols, address_symbols, .lines = lines,
                                         .n_lines = calls->count, .address = address_of(frame)));
}

static void write_module_symbols(PerfettoStacks *stacks, const Frame *const *frames, size_t count) {
  g_autoptr(GPtrArray) garbage = g_ptr_array_new_with_free_func(g_free);
  Perfetto__AddressSymbols *addresses[ADDRESSES_PER_PACKET];
  for (size_t i = 0; i < count; i++) addresses[i] = make_symbols(stacks->code, frames[i], garbage);
  g_autofree char *path = path_of(frames[0]->module);
  Perfetto__ModuleSymbols *symbols =
      PERFETTO(ModuleSymbols, module_symbols, .path = path, .n_address_symbols = count,
               .build_id = build_id_of(frames[0]->module), .address_symbols = addresses);
  perfetto_write(stacks->writer,
                 PERFETTO_PACKET(PERFETTO_MAIN_SEQUENCE, .module_symbols = symbols));
}

static int compare_modules(const void *a, const void *b) {
  const Module *left = (*(const Frame *const *)a)->module,
               *right = (*(const Frame *const *)b)->module;
  return ORDER_OF(left->id, right->id);
}

void perfetto_stacks_write_symbols(PerfettoStacks *stacks) {
  g_autoptr(GPtrArray) defined = g_ptr_array_new();
  for (FrameId id = 0; id < stacks->code->frames->len; id++) {
    const Frame *frame = code_frame(stacks->code, id);
    if (*VECTOR_AT(&stacks->frame_sequences, uint32_t, id + FIRST_IID) && frame->module)
      g_ptr_array_add(defined, (void *)frame);
  }
  g_ptr_array_sort(defined, compare_modules);
  const Frame *const *frames = (const Frame *const *)defined->pdata;
  for (guint first = 0, end = 0; first < defined->len; first = end) {
    guint limit = MIN(defined->len, first + ADDRESSES_PER_PACKET);
    while (end < limit && frames[end]->module == frames[first]->module) end++;
    write_module_symbols(stacks, frames + first, end - first);
  }
}
