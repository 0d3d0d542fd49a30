#include "state/state.h"

ProcessState this_process;
/* Unless told, the compiler aligns a large variable further than its type needs. */
THREAD_LOCAL ThreadState this_thread __attribute__((aligned(_Alignof(ThreadState))));
