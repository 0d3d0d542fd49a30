/* An extension that sits in front of Python's allocator, and counts each small object under the
 * stack that the interpreter's own headers and functions give. It shares no code with heapledger.
 */
#define Py_BUILD_CORE_MODULE
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

enum { LARGEST_OBJECT = 512, SLOTS = 1 << 20 };

typedef struct {
  char *text;
  uint64_t hash, count;
} Stack;

static Stack stacks[SLOTS];
static PyMemAllocatorEx inner;
static char text[1 << 20];
static size_t length;

static void add_name(PyObject *name) {
  for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(name); i++) {
    Py_UCS4 letter = PyUnicode_READ_CHAR(name, i);
    if (letter < 0x80 && letter != '\\')
      text[length++] = (char)letter;
    else
      length += (size_t)sprintf(text + length, "\\U%08x", letter);
  }
}

static void add_call(PyCodeObject *code, int line) {
  add_name(code->co_name);
  text[length++] = ' ';
  add_name(code->co_filename);
  length += (size_t)sprintf(text + length, ":%d;", line < 0 ? 0 : line);
}

#if PY_MINOR_VERSION < 11
static void add_calls(PyThreadState *thread) {
  for (PyFrameObject *frame = thread->frame; frame; frame = frame->f_back)
    add_call(frame->f_code, PyFrame_GetLineNumber(frame));
}
#else
#if PY_MINOR_VERSION < 13
#define INNERMOST(thread) (thread)->cframe->current_frame
#define CODE(frame) (frame)->f_code
#else
#define INNERMOST(thread) (thread)->current_frame
#define CODE(frame) _PyFrame_GetCode(frame)
#endif

static void add_calls(PyThreadState *thread) {
  for (_PyInterpreterFrame *frame = INNERMOST(thread); frame; frame = frame->previous) {
    if (_PyFrame_IsIncomplete(frame)) continue;
    int offset = _PyInterpreterFrame_LASTI(frame) * (int)sizeof(_Py_CODEUNIT);
    add_call(CODE(frame), PyCode_Addr2Line(CODE(frame), offset));
  }
}
#endif

static void count_stack(void) {
  length = 0;
  add_calls(PyThreadState_Get());
  uint64_t hash = UINT64_C(14695981039346656037);
  for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)text[i]) * UINT64_C(1099511628211);
  size_t slot = hash % SLOTS;
  while (stacks[slot].text && stacks[slot].hash != hash) slot = (slot + 1) % SLOTS;
  if (!stacks[slot].text) stacks[slot] = (Stack){strndup(text, length), hash, 0};
  stacks[slot].count++;
}

static void *witnessed_malloc(void *context, size_t size) {
  if (size && size <= LARGEST_OBJECT) count_stack();
  return inner.malloc(context, size);
}

static void *witnessed_calloc(void *context, size_t count, size_t size) {
  if (count && size && count * size <= LARGEST_OBJECT) count_stack();
  return inner.calloc(context, count, size);
}

static void set_allocator(PyMemAllocatorEx allocator) {
  PyMem_SetAllocator(PYMEM_DOMAIN_MEM, &allocator);
  PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &allocator);
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyMem_GetAllocator(PYMEM_DOMAIN_OBJ, &inner);
  set_allocator(
      (PyMemAllocatorEx){inner.ctx, witnessed_malloc, witnessed_calloc, inner.realloc, inner.free});
  Py_RETURN_NONE;
}

/* Prints "COUNT STACK" for each. */
static PyObject *stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  set_allocator(inner);
  for (const Stack *stack = stacks; stack < stacks + SLOTS; stack++)
    if (stack->text) printf("%llu %s\n", (unsigned long long)stack->count, stack->text);
  Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_witness(void) {
  static PyMethodDef methods[] = {
      {"start", start, METH_NOARGS, NULL}, {"stop", stop, METH_NOARGS, NULL}, {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "witness", .m_methods = methods};
  return PyModule_Create(&module);
}
