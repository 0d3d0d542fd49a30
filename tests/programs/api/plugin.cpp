/* C++ helpers, in a constructor of a program at a fixed address and in a library that it loads.
 * flags: -fno-pie -no-pie
 * library: plugin.so -fPIC */
#include "heapledger.h"

#include <dlfcn.h>
#include <memory>

#ifdef LIBRARY

static char *volatile kept;

extern "C" void work() {
  try {
    heapledger::Scope scope("work");
    heapledger::Category category(1);
    heapledger::Label label("=1+1 \x1b[31m\"red\", \xff");
    kept = new char[1001];
    throw 1;
  } catch (int) {
    kept = std::allocator<char>().allocate(1002);
  }
}

#else

static struct Early {
  Early() noexcept { heapledger_category_declare(1, HEAPLEDGER_NO_CATEGORY, "Plugin"); }
} early;

int main() {
  void *library = dlopen(BUILD_DIR "/plugin.so", RTLD_NOW);
  if (!library) return 1;
  reinterpret_cast<void (*)()>(dlsym(library, "work"))();
  return dlclose(library);
}

#endif
