#include "text/espeak/library_copy.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/errors.h"

namespace tdx::text {
namespace {

void* open_library(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw RuntimeError(dlerror());
  return handle;
}

const link_map& link_map_of(void* handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) throw RuntimeError(dlerror());
  return *map;
}

// dlmopen would do the same, but only about ten times.
LibraryHandle open_from_memory(const std::string& image) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(memfd_create("espeak-ng", MFD_CLOEXEC), "w"), fclose);
  if (!file || !fwrite(image.data(), image.size(), 1, file.get()) || fflush(file.get()) != 0) {
    throw OSError(errno, "memfd:espeak-ng");
  }
  // dlopen takes a name that it knows for the same library, and descriptors are reused, so add slashes until it's new.
  std::string name = concat(std::filesystem::canonical("/proc/self/fd").string(), "//", fileno(file.get()));
  while (LibraryHandle(dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD), dlclose)) name.insert(name.rfind('/'), "/");
  return {open_library(name), dlclose};
}

// The tables of a 64-bit ELF file that dlopen has accepted.
class ElfImage {
 public:
  explicit ElfImage(const std::string& bytes) : bytes_(bytes) {}

  template <class Entry>
  std::span<const Entry> table(size_t offset, size_t count) const {
    if (offset + count * sizeof(Entry) > bytes_.size()) throw RuntimeError("the library is cut short");
    return {reinterpret_cast<const Entry*>(bytes_.data() + offset), count};
  }
  template <class Entry>
  std::span<const Entry> table(const Elf64_Shdr& section) const {
    return table<Entry>(section.sh_offset, section.sh_size / sizeof(Entry));
  }
  auto segments() const { return table<Elf64_Phdr>(header().e_phoff, header().e_phnum); }
  auto sections() const { return table<Elf64_Shdr>(header().e_shoff, header().e_shnum); }

 private:
  const Elf64_Ehdr& header() const { return table<Elf64_Ehdr>(0, 1)[0]; }

  const std::string& bytes_;
};

// What stays writable once the library has been relocated.
std::span<std::byte> find_variables(const ElfImage& elf, uintptr_t base) {
  uintptr_t start = 0, end = 0;
  for (const auto& segment : elf.segments()) {
    if (segment.p_type == PT_GNU_RELRO) start = std::max(start, segment.p_vaddr + segment.p_memsz);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W)) {
      start = std::max(start, segment.p_vaddr);
      end = segment.p_vaddr + segment.p_memsz;
    }
  }
  return {reinterpret_cast<std::byte*>(base + start), end - start};
}

void overwrite_pointer(uintptr_t address, void* value) {
  const uintptr_t page_size = sysconf(_SC_PAGESIZE);
  if (mprotect(reinterpret_cast<void*>(address / page_size * page_size), page_size, PROT_READ | PROT_WRITE) != 0) {
    throw OSError(errno, "memfd:espeak-ng");
  }
  *reinterpret_cast<void**>(address) = value;
}

void replace_imports(const ElfImage& elf, uintptr_t base, const std::map<std::string_view, void*>& replacements) {
  const auto sections = elf.sections();
  if (sections.empty()) throw RuntimeError("the library has been stripped of its section table");
  for (const auto& section : sections) {
    if (section.sh_type != SHT_RELA) continue;
    const auto symbols = elf.table<Elf64_Sym>(sections[section.sh_link]);
    const auto names = elf.table<char>(sections[sections[section.sh_link].sh_link]);
    for (const auto& relocation : elf.table<Elf64_Rela>(section)) {
      const auto& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      const uintptr_t slot = base + relocation.r_offset;
      if (const auto found = replacements.find(&names[symbol.st_name]); found != replacements.end()) {
        overwrite_pointer(slot, found->second);
      } else if (symbol.st_shndx != SHN_UNDEF) {
        // Its own function, which dlopen would take from another copy that someone has loaded globally.
        overwrite_pointer(slot, reinterpret_cast<void*>(base + symbol.st_value + relocation.r_addend));
      }
    }
  }
}

}  // namespace

LibraryCopy load_copy(const std::string& name, const std::map<std::string_view, void*>& replacements) {
  // The original stays open: the copy needs its dependencies, and whoever asks for that name later must get it.
  const std::string path = link_map_of(open_library(name)).l_name;
  const std::string image = (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  auto handle = open_from_memory(image);
  const ElfImage elf(image);
  const uintptr_t base = link_map_of(handle.get()).l_addr;
  replace_imports(elf, base, replacements);
  return {std::move(handle), find_variables(elf, base)};
}

}  // namespace tdx::text
