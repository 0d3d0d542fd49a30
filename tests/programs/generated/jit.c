/* A small JIT compiler with a perf map, whose path it prints first. The argument picks what it
 * does, and each block's size says which generated function asked for it. */
#include "generated_cpu.h"
#include "seccomp_filter.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
enum { PAGE = 64 << 10 }; /* No kernel has larger ones. */

typedef void Callee(size_t size);
typedef void Generated(size_t size, Callee *callee, uintptr_t data);

static char path[64];
static void *volatile last;

FRAME static void new_object(size_t size) { last = malloc(size); }
FRAME static void bystander(void) { puts("never called"); }

FRAME static void run(void *code, size_t size, uintptr_t data) {
  for (int i = 0; i < 10; i++) ((Generated *)code)(size, new_object, data);
}

FRAME static void run_later(void *code, size_t size) { run(code, size, 0); }

static void *map_at(void *address, size_t bytes, int protection) {
  return mmap(address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0),
              -1, 0);
}

static void *emit(void *to, const Code code) {
  memcpy(to, code, CODE_BYTES);
  __builtin___clear_cache(to, (char *)to + CODE_BYTES);
  return to;
}

static void *generate_at(void *address, const Code code) {
  return emit(map_at(address, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC), code);
}

static void *generate(const Code code) { return generate_at(NULL, code); }

static void list_as(const char *format, const void *code, const char *name) {
  int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(fd, format, (unsigned long)code, CODE_BYTES, name);
  close(fd);
}

static void *list(void *code, const char *name) {
  list_as("%lx %x %s\n", code, name);
  return code;
}

static void name_path(void) {
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  puts(path);
  fflush(stdout);
}

FRAME static void with_data(void) {
  static uintptr_t global[] = {(uintptr_t)global, (uintptr_t)bystander};
  uintptr_t local[] = {(uintptr_t)local, (uintptr_t)bystander};
  uintptr_t copied[] = {0, (uintptr_t)__builtin_return_address(0)};
  uintptr_t outer_frame = (uintptr_t)__builtin_frame_address(0);
  uintptr_t data[] = {0,
                      1,
                      PAGE,
                      -8,
                      0xdeadbeefdeadbee0,
                      (uintptr_t)map_at(NULL, PAGE, PROT_NONE),
                      (uintptr_t)global,
                      (uintptr_t)local,
                      (uintptr_t)copied,
                      outer_frame,
                      outer_frame + (512 << 10)};
  void *code = list(generate(WITH_DATA), "careless");
  for (size_t i = 0; i < sizeof data / sizeof *data; i++) run(code, 100, data[i]);
  run(list(generate(FRAMELESS), "frameless"), 200, 0);
}

enum { STACK_BYTES = 256 << 10 };

static void *point_at(void *page) {
  uintptr_t local[] = {0, (uintptr_t)page + CODE_BYTES};
  void *code = list(generate(WITH_DATA), "careless");
  for (int i = 0; i < 1000; i++) run(code, 100, i % 2 ? (uintptr_t)local : (uintptr_t)page);
  exit(0);
}

/* As a collector's barrier does. The page lies just above the other thread's stack. */
static void protect_meanwhile(void) {
  char *stack = map_at(NULL, STACK_BYTES + PAGE, PROT_READ | PROT_WRITE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, STACK_BYTES);
  pthread_create(&(pthread_t){0}, &attributes, point_at, stack + STACK_BYTES);
  for (int i = 0;; i ^= 1) mprotect(stack + STACK_BYTES, PAGE, i ? PROT_READ : PROT_NONE);
}

static void interpreted(void) {
  void *method = list(generate(WITH_FRAME), "method");
  run(list(generate(INTERPRETER), "interpreter"), 100, (uintptr_t)method);
}

FRAME static void through_stub(void) {
  ((Generated *)generate(WITH_FRAME))(100, (Callee *)(uintptr_t)malloc, 0);
  last = NULL;
}

/* Each address is new, but the program does at the end what it did at first. */
static void recompiles(void) {
  for (int i = 0; i < 300; i++) {
    run(list(generate(WITH_FRAME), "handler"), 1000, 0);
    usleep(5000);
  }
}

static void typed(void) {
  enum { LONG_NAME_BYTES = 600 << 10 };
  void *code[] = {generate(WITH_FRAME), generate(WITH_FRAME), generate(WITH_FRAME),
                  generate(WITH_FRAME)};
  list(NULL, memset(calloc(LONG_NAME_BYTES + 1, 1), 'x', LONG_NAME_BYTES));
  list_as("\r\nnonsense\n  0x%016lX\t0x%x  %s \r\n", code[0], "two words");
  list(code[1], "JS:*get size /my app/page.js:12:5");
  list(code[2], "\033[2Jwipe");
  list_as("%lx %x %s", code[3], "half a na");
  for (size_t i = 0; i < 4; i++) run(code[i], 100 * (i + 1), 0);
}

/* Either would take minutes if the cost were the file's size, or addresses times lines. */
static void hostile(void) {
  enum { COUNT = 10000 };
  Code *codes = map_at(NULL, COUNT * sizeof *codes, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int i = 0; i < COUNT; i++) ((Generated *)emit(codes[i], WITH_FRAME))(1, new_object, 0);
  for (int i = 0; i < COUNT; i++) list_as("%lx %x0000 %s\n", codes, "everything");
  if (truncate(path, 1L << 40) != 0) exit(1);
  list(NULL, "joined to the hole");
  run(list(generate(WITH_FRAME), "beyond"), 100, 0);
}

static void reused(void) {
  void *code = list(generate(WITH_FRAME), "first");
  run(code, 100, 0);
  run(list(generate_at(code, WITH_FRAME), "second"), 200, 0);
  run_later(list(code, "third"), 300);
  run(generate_at(code, WITH_FRAME), 400, 0);
}

/* As a JVM, it lists only the code that it has at the end. */
static void late(void) {
  void *kept = generate(WITH_FRAME);
  void *replaced = generate(WITH_FRAME);
  run(kept, 100, 0);
  run(replaced, 200, 0);
  puts("ready");
  fflush(stdout);
  getchar();
  list(kept, "kept");
  list(emit(replaced, OTHER), "successor");
}

static void waits(void) {
  void *code = list(generate(WITH_FRAME), "early");
  puts("ready");
  fflush(stdout);
  getchar();
  run(code, 100, 0);
}

static void forks(void) {
  void *inherited = list(generate(WITH_FRAME), "inherited");
  if (fork()) {
    wait(NULL);
    return;
  }
  name_path();
  run(inherited, 100, 0);
  run(list(generate(WITH_FRAME), "own"), 200, 0);
  raise(SIGKILL);
}

static void *const FIXED = (void *)0x200000000000;

static void after_stale(void) {
  run(generate_at(FIXED, WITH_FRAME), 100, 0);
  run(list(generate(WITH_FRAME), "fresh"), 200, 0);
}

static int planted(void) {
  void *code = list(generate(WITH_FRAME), "planted");
  if (chown(path, 65534, 65534) != 0) return 1;
  run(code, 100, 0);
  return 0;
}

/* More return addresses than the recorder keeps. */
static void many(void) {
  enum { COUNT = 70000 };
  Code *codes = map_at(NULL, COUNT * sizeof *codes, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int i = 0; i < COUNT; i++) emit(codes[i], WITH_FRAME);
  run(list(codes[0], "early"), 100, 0);
  for (int i = 1; i < COUNT; i++) ((Generated *)codes[i])(1, new_object, 0);
  run(codes[0], 200, 0);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  name_path();
  if (strcmp(mode, "data") == 0) with_data();
  if (argc > 2) punish_call(SYS_process_vm_readv);
  if (strcmp(mode, "protects") == 0) protect_meanwhile();
  if (strcmp(mode, "interpreted") == 0) interpreted();
  if (strcmp(mode, "stub") == 0) through_stub();
  if (strcmp(mode, "recompiles") == 0) recompiles();
  if (strcmp(mode, "hostile") == 0) hostile();
  if (strcmp(mode, "typed") == 0) typed();
  if (strcmp(mode, "reused") == 0) reused();
  if (strcmp(mode, "late") == 0) late();
  if (strcmp(mode, "waits") == 0) waits();
  if (strcmp(mode, "forks") == 0) forks();
  if (strcmp(mode, "many") == 0) many();
  if (strcmp(mode, "after-stale") == 0) after_stale();
  if (strcmp(mode, "stale") == 0 && list(FIXED, "stale"))
    return execl(argv[0], argv[0], "after-stale", NULL);
  return strcmp(mode, "planted") == 0 ? planted() : 0;
}
