#include "code/packages.h"

#include "base/text.h"

#include <string.h>

static const char *file_of(const Frame *frame) { return frame->source->frames[0].file ?: ""; }

static char *first_part(const char *name) { return g_strndup(name, strcspn(name, "./>")); }

/* `python -m app.server` runs as __main__, and a file like "<string>" may run in any module. */
void packages_note(Code *code, const Frame *frame, const char *module_name) {
  const char *file = file_of(frame);
  if (!*module_name || !*file || *file == '<' || strstr(module_name, "_main__")) return;
  g_autofree char *package = first_part(module_name);
  code_set_package(code, file, package);
}

/* What follows the folder in which installed packages lie, or NULL. */
static const char *within_site(const char *path) {
  static const char folder[] = "-packages/";
  const char *at = g_strrstr(path, "/site-packages/") ?: g_strrstr(path, "/dist-packages/");
  return at ? strstr(at, folder) + strlen(folder) : NULL;
}

char *package_of(const Code *code, const Frame *frame) {
  static const char frozen[] = "<frozen ";
  if (!frame->module && frame->kind != FRAME_IS_PYTHON) return NULL;
  const char *path = frame->module ? frame->module->identity.path : file_of(frame);
  const char *name = within_site(path);
  if (!name && frame->module) return NULL;
  if (!name && g_str_has_prefix(path, frozen)) name = path + strlen(frozen);
  if (!name) name = g_hash_table_lookup(code->packages, path);
  return name ? first_part(name) : g_strdup(text_base_name(path));
}

bool module_is_python(const Module *module) {
  return g_str_has_prefix(module->name, "python3") ||
         g_str_has_prefix(module->name, "libpython3") || g_str_equal(module->name, "python") ||
         strstr(module->identity.path, "/lib-dynload/");
}

bool stack_is_pythons(const Code *code, StackId stack) {
  bool is_first = true;
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const Frame *frame = code_frame(code, id);
    if (frame->kind == FRAME_IS_PYTHON) return true;
    if (!frame->module || frame->module->runtime) continue;
    if (is_first && module_is_python(frame->module)) return true;
    is_first = false;
  }
  return false;
}
