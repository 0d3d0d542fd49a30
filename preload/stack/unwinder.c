#include "stack/unwinder.h"

#include "common/os/sys.h"
#include "os/lock.h"
#include "process/exports.h"
#include "process/host.h"
#include "process/internal.h"
#include "stack/unwind_table.h"

#include <libunwind.h>

#define SYMBOL_NAME(function) QUOTED(function)
#define QUOTED(function) #function

/* Exported for libunwind's own ptrace and core-file front ends, but declared in no header. */
#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
int unw_search_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                     void *);

enum { FORK_WAIT_MS = 100 };

static struct {
  __typeof__(unw_init_remote) *init;
  __typeof__(unw_step) *step;
  __typeof__(unw_get_reg) *get_register;
  __typeof__(unw_search_table) *search;
  unw_addr_space_t space; /* NULL until it is ready. */
} library;

static Lock lock; /* Guards `cursor` too, which is too large for a small stack. */
static unw_cursor_t cursor;
static _Atomic int forks_under_way;
static THREAD_LOCAL bool forking;

typedef struct {
  const Registers *registers;
  UnwindRead *read;
  void *context;
  bool searching; /* For unwind information, which is all that libunwind reads meanwhile. */
  bool no_information;
} Step;

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int wanted,
                          void *argument) {
  Step *step = argument;
  UnwindTable table;
  int result = -UNW_ENOINFO;
  if (unwind_table_find(ip, &table)) {
    unw_dyn_info_t description = {.start_ip = ip,
                                  .end_ip = ip + 1,
                                  .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                                  .u.rti = {.segbase = table.base,
                                            .table_data = table.entry,
                                            .table_len = UNWIND_ENTRY_BYTES / sizeof(unw_word_t)}};
    step->searching = true;
    result = library.search(space, ip, &description, info, wanted, argument);
    step->searching = false;
  }
  step->no_information = result < 0;
  return result;
}

/* Without unwind information libunwind would go on to guess. Failing its accesses prevents that. */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument) {
  (void)space;
  Step *step = argument;
  if (step->searching) {
    *value = *(const unw_word_t *)address;
    return 0;
  }
  return !write && !step->no_information && step->read(step->context, address, value) ? 0
                                                                                      : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument) {
  (void)space;
  Step *step = argument;
  if (write || step->no_information || number < 0 || number >= REGISTER_COUNT) return -UNW_EBADREG;
  *value = step->registers->value[number];
  return 0;
}

static void put_information(unw_addr_space_t space, unw_proc_info_t *info, void *argument) {
  (void)space, (void)info, (void)argument;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind sets the signature.
static int no_dynamic_information(unw_addr_space_t space, unw_word_t *list, void *argument) {
  (void)space, (void)list, (void)argument;
  return -UNW_ENOINFO;
}

static bool find_functions(void *handle) {
  library.init = dlsym(handle, SYMBOL_NAME(unw_init_remote));
  library.step = dlsym(handle, SYMBOL_NAME(unw_step));
  library.get_register = dlsym(handle, SYMBOL_NAME(unw_get_reg));
  library.search = dlsym(handle, SYMBOL_NAME(unw_search_table));
  return library.init && library.step && library.get_register && library.search;
}

static unw_addr_space_t create_space(void *handle) {
  static unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                      .put_unwind_info = put_information,
                                      .get_dyn_info_list_addr = no_dynamic_information,
                                      .access_mem = access_memory,
                                      .access_reg = access_register};
  __typeof__(unw_create_addr_space) *create = dlsym(handle, SYMBOL_NAME(unw_create_addr_space));
  __typeof__(unw_set_caching_policy) *set_policy =
      dlsym(handle, SYMBOL_NAME(unw_set_caching_policy));
  unw_addr_space_t space = create && set_policy ? create(&accessors, 0) : NULL;
  if (!space) return NULL;

  /* As it starts, libunwind prepares a check that its remote interface never makes. It would keep a
   * pipe open, and systemd's @system-service filter kills a program that calls mincore. */
  exports_refuse_in(handle, "pipe2");
  exports_refuse_in(handle, "mincore");
  set_policy(space, UNW_CACHE_NONE);
  return space;
}

bool unwinder_is_ready(void) { return library.space != NULL; }

bool unwinder_load(void) {
  if (library.space) return true;
  internal_begin();
  void *handle = real.dlmopen(LM_ID_NEWLM, ARCH_UNWIND_LIBRARY, RTLD_NOW);
  if (handle && find_functions(handle))
    library.space = create_space(handle);
  else
    host_clear_loader_error();
  internal_end();
  return unwinder_is_ready();
}

static StepResult run_step(Step *step, Registers *result, uint32_t wanted) {
  int status = library.init(&cursor, library.space, step) < 0 ? -1 : library.step(&cursor);
  if (step->no_information || status == 0) return STEP_NO_CALLER;
  for (int number = 0; status >= 0 && number < REGISTER_COUNT; number++)
    if (wanted >> number & 1)
      status = library.get_register(&cursor, number, &result->value[number]);
  return status < 0 ? STEP_FAILED : STEP_DONE;
}

static bool another_is_forking(void) { return forks_under_way > 0 && !forking; }

StepResult unwinder_step(Registers *registers, uint32_t wanted, UnwindRead *read, void *context) {
  if (!library.space) return STEP_FAILED;
  Registers before = *registers;
  Step step = {.registers = &before, .read = read, .context = context};
  /* The wait is bounded because a later atfork handler may want a lock that our caller holds. */
  lock_take(&lock);
  if (another_is_forking()) {
    lock_release(&lock);
    wait_while(another_is_forking, FORK_WAIT_MS);
    lock_take(&lock);
  }
  StepResult result = run_step(&step, registers, wanted);
  lock_release(&lock);
  return result;
}

/* A walk's reads alternate between the stack and the unwind information. */
typedef struct {
  uintptr_t pages[2];
} RealMemory;

static bool read_real(void *context, uintptr_t address, uintptr_t *value) {
  RealMemory *memory = context;
  uintptr_t page = address >> PAGE_SHIFT;
  if (address % sizeof *value || !page) return false;
  if (page != memory->pages[0] && page != memory->pages[1]) {
    if (!sys_is_readable(address)) return false;
    memory->pages[1] = memory->pages[0];
    memory->pages[0] = page;
  }
  *value = *(const uintptr_t *)address;
  return true;
}

/* A call leaves the return address just below the caller's SP. A signal does not. */
static bool was_interrupted(RealMemory *memory, const Registers *registers) {
  uintptr_t below = 0;
  return !read_real(memory, registers->value[REGISTER_SP] - sizeof below, &below) ||
         below != registers->value[REGISTER_IP];
}

bool unwinder_walk(const Registers *start, UnwindVisit *visit, void *context) {
  Registers registers = *start;
  RealMemory memory = {0};
  StepResult result = STEP_DONE;
  shield_begin();
  while (result == STEP_DONE && visit(context, &registers)) {
    registers.value[REGISTER_IP]--;
    result = unwinder_step(&registers, PRESERVED_REGISTERS, read_real, &memory);
    if (result == STEP_DONE) registers.value[REGISTER_IP] += was_interrupted(&memory, &registers);
  }
  shield_end();
  return result == STEP_NO_CALLER;
}

void unwinder_before_fork(void) {
  forking = true;
  forks_under_way++;
  if (!live.recording) return; /* In the child of a raw fork, the lock may be its parent's. */
  lock_take(&lock);
  lock_release(&lock);
}

void unwinder_after_fork_in_parent(void) {
  forking = false;
  if (forks_under_way > 0) forks_under_way--;
}

void unwinder_after_fork_in_child(void) {
  if (lock_is_held(&lock)) library.space = NULL;
  lock = (Lock){0};
  forking = false;
  forks_under_way = 0;
}
