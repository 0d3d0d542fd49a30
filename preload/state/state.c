#include "state/state.h"

ProcessState this_process;
THREAD_LOCAL ThreadState this_thread;
