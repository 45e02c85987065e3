#include "compiler/jit/cache/BuildId.h"

#include "llvm/Support/MathExtras.h"

#include <link.h>
#include <span>

/// The start of this library's image, which the linker defines.
extern "C"
    [[gnu::visibility("hidden")]] const char imageStart[] asm("__ehdr_start");

std::string_view tally::getBuildId() {
  const auto &header = *reinterpret_cast<const ElfW(Ehdr) *>(imageStart);
  std::span segments(
      reinterpret_cast<const ElfW(Phdr) *>(imageStart + header.e_phoff),
      header.e_phnum);
  for (const ElfW(Phdr) &segment : segments) {
    if (segment.p_type != PT_NOTE)
      continue;
    const char *notes = imageStart + segment.p_vaddr;
    for (uint64_t at = 0; at < segment.p_memsz;) {
      const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(notes + at);
      std::string_view owner(notes + at + sizeof(note));
      at = llvm::alignTo(at + sizeof(note) + note.n_namesz, segment.p_align);
      if (owner == ELF_NOTE_GNU && note.n_type == NT_GNU_BUILD_ID)
        return {notes + at, note.n_descsz};
      at = llvm::alignTo(at + note.n_descsz, segment.p_align);
    }
  }
  return {};
}
