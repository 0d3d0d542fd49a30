#include "process/exports.h"

#include "os/sys.h"
#include "process/host.h"

#include <link.h>

/* It holds the symbols, and with some linkers the code too. */
static const ElfW(Phdr) * first_segment(void) {
  const ElfW(Ehdr) *header = (const void *)host.recorder.start;
  const ElfW(Phdr) *segment = (const void *)(host.recorder.start + header->e_phoff);
  while (segment->p_type != PT_LOAD) segment++;
  return segment;
}

static void withdraw(const char *name, Span writable) {
  Dl_info info;
  ElfW(Sym) *symbol = NULL;
  dladdr1(dlsym(RTLD_DEFAULT, name), &info, (void **)&symbol, RTLD_DL_SYMENT);
  if (span_has(writable, (uintptr_t)symbol)) symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
}

void exports_withdraw(const char *const *names, size_t count) {
  const ElfW(Phdr) *segment = first_segment();
  Span span = {host.recorder.start, segment->p_memsz};
  int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
  if (!count || sys(mprotect, span.start, span.bytes, protection | PROT_WRITE) < 0) return;
  for (size_t i = 0; i < count; i++) withdraw(names[i], span);
  sys(mprotect, span.start, span.bytes, protection);
}
