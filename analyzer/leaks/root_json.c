#include "leaks/root_json.h"

void root_write_json(View *view, const char *key, const Root *root) {
  JsonOut *out = &view->json;
  g_autofree char *description = root_describe(view->analysis, root);
  json_out_object(out, key);
  json_out_string(out, "kind", root_kind_name(root->kind));
  json_out_string(out, "name", root->name);
  json_out_string(out, "module", root->module ? root->module->identity.path : NULL);
  json_out_unsigned(out, "tid", root->tid);
  json_out_string(out, "description", description);
  json_out_close(out);
}
