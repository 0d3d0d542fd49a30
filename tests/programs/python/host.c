/* usage: host LIBPYTHON SCRIPT TIMES
 * Loads an interpreter late, and runs the script so often, starting the interpreter anew each time.
 * Then it loses a block of its own. */
#include <dlfcn.h>
#include <stdlib.h>

static void *python;

__attribute__((noinline)) static int run_script(const char *script) {
  ((void (*)(void))dlsym(python, "Py_Initialize"))();
  int failed = ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(script);
  return ((int (*)(void))dlsym(python, "Py_FinalizeEx"))() || failed;
}

__attribute__((noinline)) static void lose_afterwards(void) {
  for (int i = 0; i < 5000; i++) {
    void *volatile block = malloc(1000);
    (void)block;
  }
}

int main(int argc, char **argv) {
  if (argc != 4 || !(python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))) return 2;
  for (long times = strtol(argv[3], NULL, 10); times; times--)
    if (run_script(argv[2])) return 1;
  lose_afterwards();
}
