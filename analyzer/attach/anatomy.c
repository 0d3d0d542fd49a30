#include "attach/anatomy.h"

#include "base/error.h"
#include "base/proc_text.h"
#include "base/text.h"
#include "common/arch/pages.h"
#include "control/mapped_malloc.h"
#include "control/target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

/* The name for which libdw reads a module out of the process's memory. */
#define IN_MEMORY "/proc/none (deleted)"

/* ---- What libdw asks for --------------------------------------------------------------------- */

static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf) {
  (void)name;
  const MappedModule *mapped = *data;
  if (mapped && mapped->file) return fcntl(mapped->file->descriptor, F_DUPFD_CLOEXEC, 0);
  return dwfl_linux_proc_find_elf(module, data, IN_MEMORY, base, path, elf);
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word sum, char **path) {
  (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum, (void)path;
  return -1;
}

/* To libdw there is one thread, whose registers are those of the present walk. */
static pid_t next_thread(Dwfl *dwfl, void *anatomy, void **thread) {
  if (*thread) return 0;
  *thread = anatomy;
  return dwfl_pid(dwfl);
}

static bool read_memory(const Anatomy *anatomy, uint64_t address, void *to, size_t bytes) {
  return pread(anatomy->memory_fd, to, bytes, (off_t)address) == (ssize_t)bytes;
}

/* libdw may not know of signed return addresses. To any other address it does no harm. */
static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *anatomy) {
  (void)dwfl;
  if (!read_memory(anatomy, address, word, sizeof *word)) return false;
  *word = arch_unsigned(*word);
  return true;
}

static bool set_registers(Dwfl_Thread *thread, void *anatomy) {
  Registers registers = *((Anatomy *)anatomy)->unwinding;
  for (int i = 0; i < REGISTER_COUNT; i++) registers.value[i] = arch_unsigned(registers.value[i]);
  dwfl_thread_state_register_pc(thread, registers.value[REGISTER_IP]);
  return dwfl_thread_state_registers(thread, 0, REGISTER_COUNT, registers.value);
}

static void report_module(Dwfl *dwfl, const MappedModule *module) {
  void **data = NULL;
  Dwfl_Module *reported = dwfl_report_module(dwfl, module->path, module->start, module->end);
  dwfl_module_info(reported, &data, NULL, NULL, NULL, NULL, NULL, NULL);
  if (data) *data = (void *)module;
}

static void start_libdw(Anatomy *anatomy) {
  static const Dwfl_Callbacks files = {.find_elf = find_elf, .find_debuginfo = find_no_debug_file};
  static const Dwfl_Thread_Callbacks threads = {
      .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
  anatomy->dwfl = dwfl_begin(&files);
  for (guint i = 0; i < anatomy->modules->len; i++)
    report_module(anatomy->dwfl, anatomy->modules->pdata[i]);
  if (anatomy->vdso.end)
    dwfl_report_module(anatomy->dwfl, "vdso", anatomy->vdso.start, anatomy->vdso.end);
  dwfl_report_end(anatomy->dwfl, NULL, NULL);
  anatomy->own_file = elf_file_open("/proc/self/exe");
  pid_t tid = (pid_t)g_ascii_strtoll(text_base_name(anatomy->thread), NULL, 10);
  dwfl_attach_state(anatomy->dwfl, anatomy->own_file ? anatomy->own_file->elf : NULL, tid, &threads,
                    anatomy);
}

/* ---- Its parts ------------------------------------------------------------------------------- */

static AddressRange find_vdso(const Anatomy *anatomy) {
  enum { MOST_PAGES = 2 };
  size_t bytes = 0;
  const Elf64_auxv_t *entries = g_bytes_get_data(anatomy->identity, &bytes);
  for (size_t i = 0; i < bytes / sizeof *entries; i++)
    if (entries[i].a_type == AT_SYSINFO_EHDR)
      return (AddressRange){entries[i].a_un.a_val,
                            entries[i].a_un.a_val + MOST_PAGES * page_bytes()};
  return (AddressRange){0};
}

/* On aarch64 the kernel leaves a gap behind it, where the vDSO or a loan may come to lie. */
static AddressRange find_loader_code(const MappedModule *loader) {
  AddressRange code = {loader->start, loader->end};
  GElf_Phdr segment;
  for (int i = 0; loader->file && gelf_getphdr(loader->file->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
      code.end = loader->bias + segment.p_vaddr + segment.p_memsz;
  return code;
}

/* With `dlmopen` there may be several of each. The first that was mapped lies highest. */
static void find_parts(Anatomy *anatomy) {
  for (guint i = 0; i < anatomy->modules->len; i++) {
    const MappedModule *module = anatomy->modules->pdata[i];
    if (mapped_module_is_glibc(module)) anatomy->libc = module;
    if (mapped_module_is_loader(module)) anatomy->loader = module;
    if (mapped_module_is_named(module, RECORDER_NAME)) anatomy->recorder = module;
  }
  MappedMalloc serving = mapped_malloc_find(anatomy->modules);
  if (!serving.is_glibc) anatomy->allocator = serving.module;
  anatomy->vdso = find_vdso(anatomy);
  if (anatomy->loader) anatomy->loader_code = find_loader_code(anatomy->loader);
}

Anatomy *anatomy_open(int pid, GError **error) {
  g_autofree char *thread = target_living_thread(pid, error);
  if (!thread) return NULL;
  g_autofree char *memory = g_build_filename(thread, "mem", NULL);
  int memory_fd = open(memory, O_RDONLY | O_CLOEXEC);
  if (memory_fd < 0) {
    fail(error, "not allowed to trace process %d: try again as root, or with CAP_SYS_PTRACE", pid);
    return NULL;
  }
  Anatomy *anatomy = g_new(Anatomy, 1);
  g_autofree char *status = proc_text(thread, "status", NULL);
  pid = proc_status_number(status, "\nTgid:") ?: pid;
  *anatomy = (Anatomy){pid, g_strdup(thread), target_identity(pid), mapped_modules_find(thread),
                       .memory_fd = memory_fd};
  find_parts(anatomy);
  start_libdw(anatomy);
  return anatomy;
}

void anatomy_free(Anatomy *anatomy) {
  dwfl_end(anatomy->dwfl);
  g_clear_pointer(&anatomy->own_file, elf_file_close);
  close(anatomy->memory_fd);
  g_ptr_array_unref(anatomy->modules);
  g_bytes_unref(anatomy->identity);
  g_free(anatomy->thread);
  g_free(anatomy);
}

static bool is_symbol(const char *found, const char *wanted) {
  size_t length = strlen(wanted);
  return found && strncmp(found, wanted, length) == 0 && (!found[length] || found[length] == '@');
}

AddressRange anatomy_function(const Anatomy *anatomy, const MappedModule *module,
                              const char *name) {
  Dwfl_Module *reported = module ? dwfl_addrmodule(anatomy->dwfl, module->start) : NULL;
  for (int i = reported ? dwfl_module_getsymtab(reported) : 0; i-- > 0;) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char *found = dwfl_module_getsym_info(reported, i, &symbol, &address, NULL, NULL, NULL);
    if (is_symbol(found, name) && symbol.st_shndx != SHN_UNDEF)
      return (AddressRange){address, address + symbol.st_size};
  }
  return (AddressRange){0};
}

static bool holds(const MappedModule *module, uint64_t address) {
  return module && module->start <= address && address < module->end;
}

const MappedModule *anatomy_module_at(const Anatomy *anatomy, uint64_t address) {
  for (guint i = 0; i < anatomy->modules->len; i++)
    if (holds(anatomy->modules->pdata[i], address)) return anatomy->modules->pdata[i];
  return NULL;
}

Part anatomy_part_at(const Anatomy *anatomy, uint64_t address) {
  if (address_in(anatomy->vdso, address)) return PART_LIBC;
  if (address_in(anatomy->loader_code, address)) return PART_LOADER;
  if (holds(anatomy->allocator, address)) return PART_ALLOCATOR;
  if (holds(anatomy->recorder, address)) return PART_RECORDER;
  if (holds(anatomy->libc, address)) return PART_LIBC;
  const MappedModule *module = anatomy_module_at(anatomy, address);
  bool was_split_off = module && (mapped_module_is_named(module, "libpthread") ||
                                  mapped_module_is_named(module, "libdl.") ||
                                  mapped_module_is_named(module, "libdl-"));
  return was_split_off ? PART_LIBC : PART_OTHER;
}

/* ---- Stacks ---------------------------------------------------------------------------------- */

typedef struct {
  const Anatomy *anatomy;
  FrameVisitor *visit;
  void *context;
  bool goes_on_beneath; /* libdw was stopped at a signal's frame, which had these: */
  Registers interrupted;
} Walk;

static bool is_bare_sigreturn(const Anatomy *anatomy, uint64_t address) {
  uint32_t code[2];
  size_t bytes = sizeof BARE_SIGRETURN;
  return bytes && address_in(anatomy->vdso, address) &&
         read_memory(anatomy, address, code, bytes) && memcmp(code, BARE_SIGRETURN, bytes) == 0;
}

/* libdw tells a frame's registers from version 0.188 on. */
static bool read_signal_frame(Walk *walk, Dwfl_Frame *frame) {
  int (*read_register)(Dwfl_Frame *, unsigned, Dwarf_Word *) =
      dlsym(RTLD_DEFAULT, "dwfl_frame_reg");
  Dwarf_Word sp = 0;
  return read_register && read_register(frame, REGISTER_SP, &sp) == 0 &&
         read_memory(walk->anatomy, sp + SIGNAL_REGISTERS_OFFSET, &walk->interrupted,
                     sizeof walk->interrupted);
}

/* Where a handler's return has no unwind information, libdw would skip what was interrupted. */
static int pass_frame(Dwfl_Frame *frame, void *context) {
  Walk *walk = context;
  Dwarf_Addr address = 0;
  bool was_interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &was_interrupted)) return DWARF_CB_ABORT;
  bool is_bare = is_bare_sigreturn(walk->anatomy, address);
  was_interrupted |= is_bare;
  bool goes_on = walk->visit(walk->context, address - !was_interrupted, was_interrupted);
  walk->goes_on_beneath = goes_on && is_bare && read_signal_frame(walk, frame);
  return goes_on && !is_bare ? DWARF_CB_OK : DWARF_CB_ABORT;
}

bool anatomy_walk(Anatomy *anatomy, const Registers *registers, FrameVisitor *visit,
                  void *context) {
  Walk walk = {anatomy, visit, context, .interrupted = *registers};
  anatomy->unwinding = &walk.interrupted;
  bool is_whole = false;
  do {
    walk.goes_on_beneath = false;
    is_whole =
        dwfl_getthread_frames(anatomy->dwfl, dwfl_pid(anatomy->dwfl), pass_frame, &walk) == 0;
  } while (walk.goes_on_beneath);
  anatomy->unwinding = NULL;
  return is_whole;
}
