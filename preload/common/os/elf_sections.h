/* The section headers of an open ELF file. The kernel and the loader ignore them, so those of a
 * working program may be wrong. */
#ifndef HEAPLEDGER_OS_ELF_SECTIONS_H
#define HEAPLEDGER_OS_ELF_SECTIONS_H

#include <elf.h>
#include <stdbool.h>

bool elf_read_header(int fd, Elf64_Ehdr *header);

/* False unless a section of that name, of under 32 bytes, has contents in the file. */
bool elf_read_section(int fd, const char *name, Elf64_Shdr *section);

#endif
