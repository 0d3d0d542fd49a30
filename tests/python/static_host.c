/* usage: static_host SCRIPT
 * It has the interpreter linked into it, and runs the script, which may call back. */
#include <Python.h>

__attribute__((noinline)) static PyObject *make_reply(void) {
  PyObject *volatile reply = PyBytes_FromStringAndSize(NULL, 300);
  return reply;
}

static PyObject *reply(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyObject *volatile made = make_reply();
  return made;
}

PyMODINIT_FUNC PyInit_host(void) {
  static PyMethodDef methods[] = {{"reply", reply, METH_NOARGS, NULL}, {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "host", .m_methods = methods};
  return PyModule_Create(&module);
}

__attribute__((noinline)) static int run_script(const char *script) {
  PyImport_AppendInittab("host", PyInit_host);
  Py_Initialize();
  return PyRun_SimpleString(script) || Py_FinalizeEx();
}

int main(int argc, char **argv) { return argc != 2 || run_script(argv[1]); }
