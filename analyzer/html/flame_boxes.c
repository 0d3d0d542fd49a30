#include "html/flame_boxes.h"

#include "code/call_texts.h"

/* The function of the boxes that stand for what was pruned. */
enum { PRUNED_FUNCTIONS = 0 };

enum { MOST_LINES = 12 };

/* The first of the calls that a box stands for. */
typedef struct {
  FrameId frame;
  uint32_t call; /* Among those at the frame, innermost first. */
  bool has_call;
  uint32_t line_count, lines[MOST_LINES]; /* Of all its calls. */
} Box;

typedef struct {
  const CallTree *calls;
  CallDirection direction;
  Code *code;
  CallTexts *texts;
  GHashTable *functions; /* Their dense ids, by the hash of their texts. */
} Namer;

/* Static functions of one name differ in their files. */
static char *label_function(G_GNUC_UNUSED const void *unused, const Frame *frame,
                            const SourceFrame *call) {
  g_autofree char *name = code_call_name(frame, call);
  return g_strjoin("\n", frame_table_module(frame) ?: "", call->file ?: "", name, NULL);
}

static uint32_t function_at(const Namer *namer, FrameId frame, size_t call) {
  void *key = GSIZE_TO_POINTER(call_texts_at(namer->texts, frame)[call].hash);
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(namer->functions, key));
  if (id) return id;
  id = g_hash_table_size(namer->functions) + 1;
  g_hash_table_insert(namer->functions, key, GUINT_TO_POINTER(id));
  return id;
}

/* Which of a frame's calls comes at that place, counting away from the root. */
static size_t call_in_place(const Namer *namer, const SourceFrames *source, size_t place) {
  return namer->direction == BOTTOM_UP ? place : source->count - 1 - place;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by STACK_CAPACITY.
static void append_functions(const Namer *namer, CallNodeId id, GArray *path) {
  if (!id) return;
  CallNode node = call_tree_node(namer->calls, id);
  append_functions(namer, node.parent, path);
  if (node.frame == NO_CALL) {
    g_array_append_vals(path, &(uint32_t){PRUNED_FUNCTIONS}, 1);
    return;
  }
  const SourceFrames *source = code_source(namer->code, node.frame);
  for (size_t place = 0; place < source->count; place++) {
    uint32_t function = function_at(namer, node.frame, call_in_place(namer, source, place));
    g_array_append_val(path, function);
  }
}

static void add_line(Box *box, uint32_t line) {
  for (uint32_t i = 0; i < box->line_count; i++)
    if (box->lines[i] == line) return;
  if (line && box->line_count < MOST_LINES) box->lines[box->line_count++] = line;
}

/* [box, line, line, ...] for each that has several. */
static void write_lines(const Box *boxes, guint count, JsonOut *out) {
  json_out_array(out, "lines");
  for (guint id = 0; id < count; id++) {
    if (boxes[id].line_count < 2) continue;
    json_out_array(out, NULL);
    json_out_unsigned(out, NULL, id);
    for (uint32_t i = 0; i < boxes[id].line_count; i++)
      json_out_unsigned(out, NULL, boxes[id].lines[i]);
    json_out_close(out);
  }
  json_out_close(out);
}

/* The caller frees them. */
static Box *describe_boxes(const Namer *namer, const CallTree *functions) {
  Box *boxes = g_new0(Box, functions->nodes->len);
  for (CallNodeId id = 0; id < namer->calls->nodes->len; id++) {
    FrameId frame = call_tree_node(namer->calls, id).frame;
    if (frame == NO_CALL) continue;
    const SourceFrames *source = code_source(namer->code, frame);
    CallNodeId at = functions->ends[id];
    for (size_t place = source->count; place-- > 0; at = call_tree_node(functions, at).parent) {
      size_t call = call_in_place(namer, source, place);
      if (!boxes[at].has_call) boxes[at] = (Box){frame, call, .has_call = true};
      add_line(&boxes[at], source->frames[call].line);
    }
  }
  return boxes;
}

CallTree *flame_boxes_write(const CallTree *calls, CallDirection direction, Code *code,
                            FrameTable *frames, JsonOut *out) {
  g_autoptr(CallTexts) texts = call_texts_new(code, label_function, NULL);
  g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
  Namer namer = {calls, direction, code, texts, ids};
  CallTree *functions = call_tree_new();
  for (CallNodeId id = 0; id < calls->nodes->len; id++) {
    append_functions(&namer, id, g_array_set_size(path, 0));
    call_tree_add(functions, (uint32_t *)path->data, path->len, 0);
  }
  call_tree_grow(functions, SIZE_MAX, 0);

  g_autofree Box *boxes = describe_boxes(&namer, functions);
  json_out_array(out, "boxes");
  for (CallNodeId id = 0; id < functions->nodes->len; id++) {
    const Box *box = &boxes[id];
    json_out_unsigned(out, NULL, call_tree_node(functions, id).parent);
    json_out_signed(out, NULL, box->has_call ? (int64_t)frame_table_index(frames, box->frame) : -1);
    json_out_unsigned(out, NULL, box->call);
  }
  json_out_close(out);
  write_lines(boxes, functions->nodes->len, out);
  return functions;
}
