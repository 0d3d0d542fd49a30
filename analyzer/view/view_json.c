/* What every report's JSON has in common. */
#include "code/origin.h"
#include "view/view.h"

#include <stdlib.h>
#include <string.h>

JsonOut *view_json_begin(View *view) {
  json_out_object(&view->json, NULL);
  return &view->json;
}

void view_json_end(View *view) {
  JsonOut *out = &view->json;
  json_out_bool(out, "estimated", view->analysis->sampled);
  json_out_bool(out, "incomplete", view->analysis->incomplete);
  json_out_bool(out, "running", view->analysis->running);
  g_auto(GStrv) warnings = analysis_warnings(view->analysis);
  json_out_array(out, "warnings");
  for (char **warning = warnings; *warning; warning++) json_out_string(out, NULL, *warning);
  json_out_close(out);
  json_out_close(out);
}

void view_json_amount(JsonOut *out, Amount amount) {
  json_out_unsigned(out, "bytes", amount.bytes);
  json_out_unsigned(out, "blocks", amount.blocks);
}

static json_t *call_json(const Frame *frame, const SourceFrame *call) {
  g_autofree char *function = code_call_name(frame, call);
  return json_pack("{so so so so ss}", "function", json_from_text(function), "file",
                   json_from_text(call->file), "line",
                   call->line ? json_integer(call->line) : json_null(), "module",
                   json_from_text(frame->module ? frame->module->identity.path : NULL), "language",
                   frame_language(frame));
}

/* The frame's calls, with commas between. A frame is in many stacks, so it is encoded once. */
static const char *encoded_frame(View *view, FrameId id) {
  if (id >= view->encoded_frames->len) g_ptr_array_set_size(view->encoded_frames, (int)id + 1);
  char **encoded = (char **)&view->encoded_frames->pdata[id];
  if (*encoded) return *encoded;

  Code *code = view->analysis->code;
  const SourceFrames *source = code_source(code, id);
  json_auto_t *calls = json_array();
  for (size_t i = 0; i < source->count; i++)
    json_array_append_new(calls, call_json(code_frame(code, id), &source->frames[i]));
  char *array = json_encode(calls);
  *encoded = g_strndup(array + 1, strlen(array) - 2);
  free(array);
  return *encoded;
}

/* Where frames are numbered, it is the call's place among all of the stack's. */
static json_t *origin_json(View *view, StackId stack) {
  Code *code = view->analysis->code;
  Call origin = code_origin(code, stack).call;
  if (!origin.frame) return NULL;
  if (!view->number_frame) return call_json(origin.frame, origin.source);
  json_int_t place = 0;
  FOR_EACH_CALL(call, code, stack) {
    if (call.source == origin.source) break;
    place++;
  }
  return json_integer(place);
}

void view_json_stack_into(View *view, JsonOut *out, const char *key, StackId stack) {
  if (g_str_equal(key, "stack")) json_out_value(out, "origin", origin_json(view, stack));
  json_out_array(out, key);
  FOR_EACH_FRAME(frame, view->analysis->code->stacks, stack) {
    if (view->number_frame)
      json_out_unsigned(out, NULL, view->number_frame(view->numbering, frame));
    else
      json_out_encoded(out, NULL, encoded_frame(view, frame));
  }
  json_out_close(out);
}

void view_json_stack(View *view, const char *key, StackId stack) {
  view_json_stack_into(view, &view->json, key, stack);
}

void view_json_heap(const View *view, JsonOut *out, HeapId heap) {
  json_out_string(out, "heap", heap == NO_HEAP ? NULL : analysis_heap(view->analysis, heap)->name);
}

void view_json_open_signed_site(View *view, const Site *site, int sign) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_unsigned(out, "pid", site->process->pid);
  json_out_unsigned(out, "upid", site->process->upid);
  json_out_signed(out, "bytes", (int64_t)((uint64_t)sign * site->amount.bytes));
  json_out_signed(out, "blocks", (int64_t)((uint64_t)sign * site->amount.blocks));
  view_json_heap(view, out, site->heap);
  json_out_bool(out, "before_attach", site_is_before_attach(site));
  view_json_stack(view, "stack", site->stack);
}

void view_json_open_site(View *view, const Site *site) {
  view_json_open_signed_site(view, site, 1);
}

void view_json_sites(View *view, const char *key, const SiteList *list) {
  json_out_array(&view->json, key);
  for (size_t i = 0; i < list->count; i++) {
    view_json_open_site(view, &list->sites[i]);
    json_out_close(&view->json);
  }
  json_out_close(&view->json);
}
