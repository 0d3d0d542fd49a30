/* Its threads allocate, load a library, walk the modules, fork and take signals without a pause.
 * Each child loads the library too, which it could not if it had been forked in mid-load.
 *
 * flags: -ldl
 * library: libplugin.so
 */
#include "../scans/pauses.h"

#ifdef LIBRARY

void *make(size_t bytes) { return filled(bytes); }

#else

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/wait.h>

static atomic_bool stopping;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static void load(void) {
  void *plugin = used(dlopen(BUILD_DIR "/libplugin.so", RTLD_LAZY));
  free(((void *(*)(size_t))used(dlsym(plugin, "make")))(300));
  dlclose(plugin);
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count) {
  free(filled(size));
  *(int *)count += module != NULL;
  return 0;
}

static long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Its rests grow with its work, or under emulation it would hardly ever be outside the loader. */
static void *keep_loading(void *unused) {
  long began = 0;
  for (int count = 0; !stopping; usleep(100 + (cpu_microseconds() - began) / 2)) {
    began = cpu_microseconds();
    pthread_mutex_lock(&loading);
    load();
    dl_iterate_phdr(count_module, &count);
    pthread_mutex_unlock(&loading);
  }
  return unused;
}

static void *keep_forking(void *unused) {
  for (int status = 0; !stopping; usleep(20000)) {
    pthread_mutex_lock(&loading);
    pid_t child = fork();
    if (child == 0) {
      load();
      execl("/bin/true", "true", NULL);
    }
    pthread_mutex_unlock(&loading);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  }
  return unused;
}

/* The blocks are too large for the thread's cache, so each call takes the arena's lock. */
static void *keep_allocating(void *unused) {
  for (size_t i = 0; !stopping; i++) {
    free(used(realloc(used(malloc(2000 + i % 5000)), 9000)));
    if (i % 512 == 0) usleep(200);
  }
  return unused;
}

static void dawdle(int number) { poll(NULL, 0, number == SIGUSR1); }

static void *keep_signalling(void *thread) {
  for (; !stopping; usleep(3000)) pthread_kill(*(pthread_t *)thread, SIGUSR1);
  return NULL;
}

int main(int argc, char **argv) {
  mallopt(M_ARENA_MAX, 1);
  signal(SIGUSR1, dawdle);
  pthread_t allocator = start(keep_allocating, NULL);
  pthread_t threads[] = {start(keep_signalling, &allocator), start(keep_allocating, NULL),
                         start(keep_loading, NULL), start(keep_forking, NULL), allocator};
  be_paused(argc, argv);
  stopping = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
  return 0;
}

#endif
