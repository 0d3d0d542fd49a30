#include "python/interpreter.h"

#include "common/settings/settings.h"
#include "file/buffers.h"
#include "host/dynamic.h"
#include "python/arenas.h"
#include "python/code.h"
#include "python/extent.h"
#include "python/guard.h"
#include "stream/put.h"

#include <limits.h>
#include <string.h>

enum { VERSION_BYTES = 64 };

static struct {
  const struct link_map *handle; /* Also of one that we cannot read. */
  const PythonLayout *layout;    /* NULL unless we can read it, and have wrapped it. */
  char version[VERSION_BYTES];   /* "3.12.1", or "3.14.0 (free-threaded)". */
  const char *unseen_allocator;
  uintptr_t modules;
  bool is_program;
} known;

static void *function(const char *name) { return (void *)dynamic_symbol(known.handle, name); }

/* A program that names a library's variable has the copy that counts. */
static uintptr_t variable(const char *name) {
  return (uintptr_t)(dynamic_symbol(_r_debug.r_map, name) ?: function(name));
}

/* The layout that goes with "3.12.1 (main, ...". A pre-release such as "3.14.0a1" has none. */
static const PythonLayout *layout_of_version(const char *version) {
  const char *at = after_prefix(version, "3.");
  unsigned minor = 0;
  for (; at && is_digit(*at); at++) minor = minor * 10 + (unsigned)(*at - '0');
  if (!at || *at != '.') return NULL;
  for (at++; is_digit(*at);) at++;
  return *at == ' ' || *at == '+' || after_prefix(at, "rc") ? python_layout(minor) : NULL;
}

static bool is_free_threaded(void) { return function("_Py_DecRefShared"); }

static const char *unusual_build(void) {
  if (is_free_threaded()) return " (free-threaded)";
  return function("_Py_NegativeRefcount") ? " (debug build)" : NULL;
}

static bool find_calls(void) {
  PythonCalls *call = &python.call;
  *call = (PythonCalls){function("PyGILState_GetThisThreadState"),
                        function("_PyThreadState_UncheckedGet"),
                        function("PyImport_GetModuleDict"),
                        function("Py_IsInitialized"),
                        function("PyMem_GetAllocator"),
                        function("PyMem_SetAllocator"),
                        function("PyObject_GetArenaAllocator"),
                        function("PyObject_SetArenaAllocator"),
                        function("PyInterpreterState_Main"),
                        function("PyThreadState_GetInterpreter"),
                        function("PyObject_Free"),
                        NULL,
                        NULL};
  return call->own_thread && call->modules && call->is_initialized && call->get_allocator &&
         call->set_allocator && call->get_arena_allocator && call->set_arena_allocator &&
         call->main_interpreter && call->interpreter_of;
}

static bool find_variables(const PythonLayout *layout) {
  uintptr_t runtime = variable("_PyRuntime");
  python.runtime = (Span){runtime, dynamic_symbol_bytes(known.handle, "_PyRuntime")};
  python.code_type = variable("PyCode_Type");
  python.reused_types[REUSED_TUPLE] = variable("PyTuple_Type");
  python.reused_types[REUSED_LIST] = variable("PyList_Type");
  python.reused_types[REUSED_DICT] = variable("PyDict_Type");
  python.reused_types[REUSED_FLOAT] = variable("PyFloat_Type");
  if (!runtime ||
      guarded_word(python.code_type + PYTHON_TYPE_BASIC_SIZE) != layout->code.basic_size)
    return false;
  uintptr_t finalizing =
      runtime + (layout->finalizing ?: guarded_word(runtime + PYTHON_DEBUG_FINALIZING));
  python.finalizing = (void *const *)finalizing;
  return guard_allows(finalizing);
}

static bool program_is_python(void) {
  static char program[PATH_MAX];
  Text path = TEXT_IN(program);
  modules_add_program_path(&path);
  const char *name = path_base(program);
  const char *rest = after_prefix(name, "python") ?: after_prefix(name, "platform-python");
  return rest && !rest[strspn(rest, "0123456789.")];
}

static bool understand(const Module *module, const PythonLayout *layout) {
  python.module = module->span;
  static const char loop[] = "_PyEval_EvalFrameDefault";
  python.loop = (Span){(uintptr_t)function(loop), dynamic_symbol_bytes(known.handle, loop)};
  known.is_program = program_is_python();
  bool is_alone = module->handle == _r_debug.r_map
                      ? known.is_program
                      : after_prefix(path_base(module->handle->l_name), "libpython") != NULL;
  extent_find(module, is_alone);
  if (!guard_start() || !arenas_start() || !find_calls() || !find_variables(layout) ||
      !code_watch())
    return false;
  /* From 3.12 the other is as good, and this one may allocate thread-local storage. */
  if (layout->minor >= 12 || !python.call.running_thread)
    python.call.running_thread = python.call.own_thread;
  if (layout->minor >= 14) {
    python.int_type = variable("PyLong_Type");
    python.call.get_tracer = function("PyRefTracer_GetTracer");
    python.call.set_tracer = function("PyRefTracer_SetTracer");
  }
  python.layout = known.layout = layout;
  return true;
}

bool interpreter_recognize(const Module *module) {
  if (settings.no_python || known.handle || !dynamic_symbol(module->handle, "PyCode_Type"))
    return false;
  const char *(*get_version)(void) = (void *)dynamic_symbol(module->handle, "Py_GetVersion");
  if (!get_version) return false;
  known.handle = module->handle;
  const char *version = get_version(), *build = unusual_build();
  Text text = TEXT_IN(known.version);
  text_add_bytes(&text, version, strcspn(version, " "));
  text_add(&text, build ?: "");
  const PythonLayout *layout = build ? NULL : layout_of_version(version);
  if (is_free_threaded()) known.unseen_allocator = "mimalloc";
  bool understood = layout && understand(module, layout);
  interpreter_describe();
  return understood;
}

bool interpreter_is_wrapped(void) { return known.layout; }

void interpreter_apply_settings(void) { python.layout = settings.no_python ? NULL : known.layout; }

void interpreter_forget(void) {
  python.layout = known.layout = NULL;
  interpreter_forget_modules();
  known.handle = NULL;
  known.unseen_allocator = NULL;
}

void interpreter_note_loader_free(const void *block) {
  if (block == known.handle) interpreter_forget();
}

void interpreter_describe(void) {
  const PythonLayout *layout = python.layout;
  if (!known.handle || !this_process.recording || settings.no_python) return;
  if (known.unseen_allocator) record_gap(GAP_PYTHON_OBJECTS, known.unseen_allocator);
  if (!layout) {
    record_gap(GAP_UNKNOWN_PYTHON, known.version);
    return;
  }
  definitions_put(RECORD_PYTHON, FIELDS(NUMBER(layout->minor), text_field(known.version),
                                        NUMBER(known.is_program)));
  buffers_head->python =
      (PythonLandmarks){layout->minor, known.modules, (uintptr_t)arena_regions, python.code_type};
}

void interpreter_lacks_objects(const char *allocator) {
  if (!known.unseen_allocator) record_gap(GAP_PYTHON_OBJECTS, allocator);
  known.unseen_allocator = allocator;
}

bool interpreter_find_modules(uintptr_t thread) {
  if (known.modules || *python.finalizing || !python.call.is_initialized() ||
      python.call.interpreter_of((void *)thread) != python.call.main_interpreter())
    return false;
  buffers_head->python.modules = known.modules = (uintptr_t)python.call.modules();
  return true;
}

void interpreter_forget_modules(void) {
  known.modules = 0;
  if (this_process.recording) buffers_head->python.modules = 0;
}
