/* The loan's image. It is mapped anywhere and never relocated, so it can have no variables, and no
   table of addresses. */
ENTRY(finisher_signature)
PROVIDE(memset = loan_memset);
PROVIDE(memcpy = loan_memcpy);
SECTIONS {
  .text 0x10000 : { *(.text.entries) *(.text .text.*) *(.rodata .rodata.*) }
  .data : { *(.data .data.* .bss .bss.* .got) }
  /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
ASSERT(SIZEOF(.data) == 0, "the loan has data that would need relocating")
