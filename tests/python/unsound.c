/* An extension that allocates while a thread's current frame is in a page that has gone. */
#include <Python.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE_BYTES = 4096 };

static void **current_frame(PyThreadState *thread) {
#if PY_MINOR_VERSION < 11
  return (void **)&thread->frame;
#elif PY_MINOR_VERSION < 13
  return (void **)&thread->cframe->current_frame;
#else
  return (void **)&thread->current_frame;
#endif
}

static void *volatile block;

static void allocate(int unused) {
  (void)unused;
  block = malloc(1);
}

static void allocate_here(void) { allocate(0); }
static void allocate_in_handler(void) { raise(SIGUSR1); }
static void release(void) { free(block); }

/* The page is read once as a frame. Then it goes unseen, as one of malloc's does. */
static void with_frame_gone(PyThreadState *thread, void (*act)(void)) {
  void *volatile *place = current_frame(thread), *frame = *place;
  void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *place = page;
  allocate(0);
  syscall(SYS_mprotect, page, PAGE_BYTES, PROT_NONE);
  act();
  *place = frame;
}

/* As a thread whose state another has deleted. */
static void *outside_the_loop(void *unused) {
  PyGILState_STATE state = PyGILState_Ensure();
  with_frame_gone(PyThreadState_Get(), allocate_here);
  PyGILState_Release(state);
  return unused;
}

PyMODINIT_FUNC PyInit_unsound(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = allocate}, NULL);
  with_frame_gone(PyThreadState_Get(), allocate_in_handler);
  with_frame_gone(PyThreadState_Get(), release);
  PyThreadState *own = PyEval_SaveThread();
  pthread_t thread;
  if (pthread_create(&thread, NULL, outside_the_loop, NULL) || pthread_join(thread, NULL)) abort();
  PyEval_RestoreThread(own);
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "unsound"};
  return PyModule_Create(&module);
}
