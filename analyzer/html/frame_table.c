#include "html/frame_table.h"

#include "base/vector.h"
#include "code/authors.h"
#include "view/view.h"

struct FrameTable {
  Code *code;
  GArray *frames;           /* FrameId */
  Vector frame_places;      /* uint32_t by FrameId: one more than its index, or 0. */
  GPtrArray *strings;       /* char * */
  GHashTable *string_index; /* Its keys are those of `strings`. */
};

FrameTable *frame_table_new(Code *code) {
  FrameTable *table = g_new0(FrameTable, 1);
  table->code = code;
  table->frames = g_array_new(false, false, sizeof(FrameId));
  table->strings = g_ptr_array_new_with_free_func(g_free);
  table->string_index = g_hash_table_new(g_str_hash, g_str_equal);
  return table;
}

void frame_table_free(FrameTable *table) {
  g_array_unref(table->frames);
  vector_clear(&table->frame_places);
  g_ptr_array_unref(table->strings);
  g_hash_table_unref(table->string_index);
  g_free(table);
}

uint32_t frame_table_index(FrameTable *table, FrameId frame) {
  uint32_t *place = VECTOR_AT(&table->frame_places, uint32_t, frame);
  if (!*place) *place = g_array_append_val(table->frames, frame)->len;
  return *place - 1;
}

uint32_t frame_table_string(FrameTable *table, const char *text) {
  void *index = NULL;
  if (!text) text = "";
  if (!g_hash_table_lookup_extended(table->string_index, text, NULL, &index)) {
    char *copy = g_strdup(text);
    index = GUINT_TO_POINTER(table->strings->len);
    g_ptr_array_add(table->strings, copy);
    g_hash_table_insert(table->string_index, copy, index);
  }
  return GPOINTER_TO_UINT(index);
}

const char *frame_table_module(const Frame *frame) {
  return frame->module            ? frame->module->name
         : frame_is_marker(frame) ? NULL
                                  : frame_language(frame);
}

void page_write_sums(const int64_t *sums, size_t count, JsonOut *out, const char *key) {
  json_out_array(out, key);
  for (size_t i = 0; i < count; i++) {
    if (!sums[i]) continue;
    json_out_unsigned(out, NULL, i);
    json_out_signed(out, NULL, sums[i]);
  }
  json_out_close(out);
}

static void write_string_index(FrameTable *table, JsonOut *out, const char *key, const char *text) {
  json_out_unsigned(out, key, frame_table_string(table, text));
}

/* [short name, whole name, file, line, whether it is the runtime's] */
static void write_call(FrameTable *table, JsonOut *out, const Frame *frame,
                       const SourceFrame *call) {
  g_autofree char *name = code_call_name(frame, call);
  g_autofree char *short_name = view_call_name((Call){frame, call});
  json_out_array(out, NULL);
  write_string_index(table, out, NULL, short_name);
  write_string_index(table, out, NULL, name);
  write_string_index(table, out, NULL, call->file);
  json_out_unsigned(out, NULL, call->line);
  json_out_bool(out, NULL, call_author((Call){frame, call}) == BY_RUNTIME);
  json_out_close(out);
}

static void write_frame(FrameTable *table, JsonOut *out, FrameId id) {
  const Frame *frame = code_frame(table->code, id);
  const SourceFrames *source = code_source(table->code, id);
  json_out_object(out, NULL);
  write_string_index(table, out, "module", frame_table_module(frame));
  json_out_array(out, "calls");
  for (size_t i = 0; i < source->count; i++) write_call(table, out, frame, &source->frames[i]);
  json_out_close(out);
  json_out_close(out);
}

void frame_table_write(FrameTable *table, JsonOut *out) {
  json_out_array(out, "frames");
  for (guint i = 0; i < table->frames->len; i++)
    write_frame(table, out, g_array_index(table->frames, FrameId, i));
  json_out_close(out);
  json_out_array(out, "strings");
  for (guint i = 0; i < table->strings->len; i++)
    json_out_string(out, NULL, table->strings->pdata[i]);
  json_out_close(out);
}
