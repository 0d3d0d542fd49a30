/* An extension that forgets references. */
#include <Python.h>

static PyObject *lose_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  if (!PyBytes_FromStringAndSize(NULL, 300)) return NULL;
  Py_RETURN_NONE;
}

static PyObject *lose_reference(PyObject *Py_UNUSED(module), PyObject *object) {
  Py_INCREF(object);
  Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_faulty(void) {
  static PyMethodDef methods[] = {{"lose_bytes", lose_bytes, METH_NOARGS, NULL},
                                  {"lose_reference", lose_reference, METH_O, NULL},
                                  {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "faulty", .m_methods = methods};
  return PyModule_Create(&module);
}
