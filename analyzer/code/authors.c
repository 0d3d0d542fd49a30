#include "code/authors.h"

#include "base/pattern.h"
#include "code/packages.h"

#include <string.h>

static bool is_standard_path(const char *path) {
  return matches_any(path, ANY_OF("^std::", "^__gnu_cxx::", "^__cxxabiv1::", "^alloc::", "^core::",
                                  "^hashbrown::"));
}

/* Of Rust: `alloc::vec::Vec<T>`, `&T`, `[u8]`. */
static bool is_standard_type(const char *type) {
  type += strspn(type, "&*[(");
  if (matches_any(type, ANY_OF("^mut ", "^const ", "^dyn "))) type = strchr(type, ' ') + 1;
  return is_standard_path(type) || type[strcspn(type, ": <>")] != ':';
}

/* In `<Type as Trait>::method`, the program may have written either. */
static bool is_standard_method(const char *name) {
  int depth = 0;
  for (const char *at = name; *at; at++) {
    depth += (*at == '<') - (*at == '>' && at[-1] != '-');
    if (depth == 0) break;
    if (depth == 1 && g_str_has_prefix(at, " as ") && !is_standard_path(at + strlen(" as ")))
      return false;
  }
  return is_standard_type(name + 1);
}

bool name_is_standard(const char *name) {
  if (!name) return false;
  if (*name == '<') return is_standard_method(name);
  return is_standard_path(name) ||
         matches_any(name, ANY_OF("^__rust", "^__rdl_", "^__rg_", "^_start$"));
}

bool module_is_installed(const Module *module) {
  return matches_any(module->identity.path, ANY_OF("^/usr/lib", "^/lib", "^/usr/bin/",
                                                   "^/usr/sbin/", "^/bin/", "^/sbin/"));
}

/* "libclang-cpp.so.14" and "clang" share a word, as do "libbfd-2.40.so" and "ld.bfd". */
bool module_is_named_after(const Module *library, const Module *program) {
  if (!g_str_has_prefix(library->name, "lib")) return false;
  const char *rest = library->name + strlen("lib");
  g_autofree char *stem = g_strndup(rest, strcspn(rest, "-_."));
  g_auto(GStrv) words = g_strsplit_set(program->name, "-_.", 0);
  return g_strv_contains((const char *const *)words, stem);
}

/* Plug-ins and a language's extensions lie in folders of their own below these. */
static bool is_system_library(const Module *module) {
  const char *path = module->identity.path;
  if (g_str_has_prefix(path, "/usr/")) path += strlen("/usr");
  g_autofree char *folder = g_path_get_dirname(path);
  return matches_any(folder, ANY_OF("^/lib$", "^/lib64$", "^/lib/*-linux-gnu$"));
}

static bool is_part_of_a_language(const Module *module) {
  return module_is_python(module) ||
         matches_any(module->name, ANY_OF("^node$", "^nodejs$", "^libnode.", "^java$", "^libjvm.",
                                          "^libjava.", "^libjli.", "^libnio.")) ||
         matches_any(module->identity.path,
                     ANY_OF("/site-packages/", "/dist-packages/", "/jvm/", "jdk*/lib/lib"));
}

static bool is_standard_python(const char *file) {
  return matches_any(file, ANY_OF("^<frozen ", "/lib/python3.", "/lib64/python3.")) &&
         !matches_any(file, ANY_OF("/site-packages/", "/dist-packages/"));
}

/* As the JVM and V8 name their own code in a perf map. The JVM puts the result's type first. */
static bool is_generated_for_the_vm(const char *name) {
  const char *space = memchr(name, ' ', strcspn(name, "("));
  return matches_any(space ? space + 1 : name,
                     ANY_OF("^java.", "^javax.", "^jdk.", "^sun.", "^com.sun.", "^node:")) ||
         matches_any(name, ANY_OF("^Interpreter$", "^StubRoutines", "^call_stub", "^I2C/C2I",
                                  "^Builtin:", "^BytecodeHandler:", "^Stub:", " node:"));
}

Author frame_author(const Frame *frame) {
  const Module *module = frame->module;
  if (module && module->runtime) return BY_RUNTIME;
  if (module)
    return is_system_library(module) || is_part_of_a_language(module) ? BY_LIBRARY : BY_PROGRAM;
  const SourceFrame *call = frame->source->frames;
  if (frame->kind == FRAME_IS_PYTHON)
    return is_standard_python(call->file) ? BY_LIBRARY : BY_PROGRAM;
  /* It would say nothing. In Node, those between C++ and a script are V8's own. */
  if (g_strcmp0(call->function, UNNAMED_GENERATED_CODE) == 0) return BY_RUNTIME;
  return frame_is_marker(frame) || is_generated_for_the_vm(call->function) ||
                 pattern_matches("^node:", call->file)
             ? BY_LIBRARY
             : BY_PROGRAM;
}

/* Where inlined calls went unrecorded, a function of the program's has the lines of what it took
 * in. So only an inlined call is judged by its file. */
static const char *own_file(Call call) {
  const SourceFrames *all = call.frame->source;
  return all && call.source >= all->frames && call.source < all->frames + all->count - 1
             ? call.source->file
             : NULL;
}

Author call_author(Call call) {
  Author author = frame_author(call.frame);
  if (author == BY_RUNTIME || !call.frame->module) return author;
  const char *function = call.source->function;
  if (name_is_standard(function) ||
      matches_any(own_file(call), ANY_OF("/include/c++/", "^/rustc/", "^/rust/deps/")))
    return BY_RUNTIME;
  bool is_borrowed = matches_any(function, ANY_OF("^boost::", "^runtime.", "^_cgo_", "^x_cgo_",
                                                  "._cgo_", "._Cfunc_", "._C2func_")) ||
                     pattern_matches("^/usr/include/", own_file(call)) ||
                     pattern_matches("/.cargo/registry/", call.source->file);
  return is_borrowed ? BY_LIBRARY : author;
}
