#include "host/exports.h"

#include "common/os/sys.h"
#include "host/dynamic.h"
#include "host/host.h"
#include "host/loader.h"

#include <link.h>
#include <linux/futex.h>
#include <string.h>

/* Pages of a module that have one protection, or no pages. */
typedef struct {
  Span pages;
  int protection;
  uintptr_t wanted; /* An address in them. */
} Window;

static int protection_of(const ElfW(Phdr) * segment) {
  if (segment->p_type == PT_GNU_RELRO) return PROT_READ;
  return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
         (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* The loader seals whole pages of PT_GNU_RELRO, which is listed after the segment that holds it. */
static int find_window(struct dl_phdr_info *module, size_t size, void *context) {
  (void)size;
  Window *window = context;
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    bool sealed = segment->p_type == PT_GNU_RELRO;
    uintptr_t start = module->dlpi_addr + segment->p_vaddr;
    uintptr_t end = sealed ? page_down(start + segment->p_memsz) : start + segment->p_memsz;
    Span pages = {page_down(start), end - page_down(start)};
    if ((sealed || segment->p_type == PT_LOAD) && span_has(pages, window->wanted))
      *window = (Window){pages, protection_of(segment), window->wanted};
  }
  return window->protection;
}

static bool protect(Window window, int protection) {
  return window.protection & PROT_WRITE ||
         sys(mprotect, window.pages.start, window.pages.bytes, protection) == 0;
}

/* Makes the part of a module around `address` writable. It has no pages if that fails. */
static Window window_open(const void *address) {
  Window window = {.wanted = (uintptr_t)address};
  dl_iterate_phdr(find_window, &window);
  return protect(window, window.protection | PROT_WRITE) ? window : (Window){0};
}

static void window_close(Window window) { protect(window, window.protection); }

void exports_overwrite(void *start, const void *bytes, size_t count) {
  Window window = window_open(start);
  if (span_has(window.pages, (uintptr_t)start + count - 1)) memcpy(start, bytes, count);
  if (window.protection & PROT_EXEC) __builtin___clear_cache(start, (char *)start + count);
  window_close(window);
}

/* The kernel adds 0 to the word, and wakes nobody. */
static bool is_writable(const void *word) {
  return sys(futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word, FUTEX_OP(FUTEX_OP_ADD, 0, 0, 0)) >= 0;
}

/* The headers do not tell of a program's own mprotect, nor whether the loader has sealed it yet. */
bool exports_exchange(uintptr_t *word, uintptr_t expected, uintptr_t value) {
  bool is_sealed = !is_writable(word);
  Window window = is_sealed ? window_open(word) : (Window){0};
  bool exchanged = (!is_sealed || is_writable(word)) &&
                   __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_SEQ_CST,
                                               __ATOMIC_SEQ_CST);
  if (is_sealed) window_close(window);
  return exchanged;
}

enum { MAX_DEFERRED = 1024 };
static Redirection deferred[MAX_DEFERRED];
static size_t deferred_count;

bool exports_defer(Redirection redirection) {
  if (deferred_count == MAX_DEFERRED) return false;
  deferred[deferred_count++] = redirection;
  return true;
}

const Redirection *exports_deferred(size_t *count) {
  *count = deferred_count;
  return deferred;
}

static void overwrite(uintptr_t *word, uintptr_t value) {
  exports_overwrite(word, &value, sizeof value);
}

static ElfW(Sym) * symbol_of(const void *function) {
  Dl_info info;
  ElfW(Sym) *symbol = NULL;
  dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT);
  return symbol;
}

void exports_withdraw(const char *const *names, size_t count) {
  Window window = window_open((const void *)host.recorder.start);
  for (size_t i = 0; i < count; i++) {
    ElfW(Sym) *symbol = symbol_of(dlsym(RTLD_DEFAULT, names[i]));
    if (span_has(window.pages, (uintptr_t)symbol))
      symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
  }
  window_close(window);
}

typedef struct {
  const Redirection *first, *end;
  Span library;
} Redirections;

static void rebind_slot(uintptr_t *slot, const Redirections *list) {
  if (!span_has(list->library, *slot)) return;
  for (const Redirection *next = list->first; next < list->end; next++)
    if (*slot == (uintptr_t)next->function) overwrite(slot, (uintptr_t)next->hook);
}

static void rebind(const struct link_map *module, int table_tag, int size_tag,
                   const Redirections *list) {
  for (Relocations all = dynamic_relocations(module, table_tag, size_tag); all.first < all.end;
       all.first++)
    if (arch_relocation_is_address(ELF64_R_TYPE(all.first->r_info)))
      rebind_slot((uintptr_t *)(module->l_addr + all.first->r_offset), list);
}

/* The library may have come from dlopen, and must not go. */
static bool defer_all(const Redirection *redirections, size_t count) {
  real.dlopen(module_at(redirections->function)->l_name, RTLD_LAZY | RTLD_NOLOAD);
  for (size_t i = 0; i < count; i++)
    if (!exports_defer(redirections[i])) return false;
  return true;
}

bool exports_divert_all(const Redirection *redirections, size_t count) {
  if (!count) return true;
  if (host.is_late) return defer_all(redirections, count);
  LoadedModule library = loader_module_at((uintptr_t)redirections->function);
  Redirections list = {redirections, redirections + count, library.span};
  Window window = window_open(redirections->symbol);
  if (!window.pages.bytes) return false;
  for (const Redirection *next = list.first; next < list.end; next++)
    next->symbol->st_value = (uintptr_t)next->hook - library.handle->l_addr;
  window_close(window);
  for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
    rebind(module, DT_JMPREL, DT_PLTRELSZ, &list);
    rebind(module, DT_RELA, DT_RELASZ, &list);
  }
  return true;
}

void exports_divert(const void *function, const void *hook) {
  ElfW(Sym) *symbol = symbol_of(function);
  if (symbol) exports_divert_all(&(Redirection){symbol, function, hook}, 1);
}
