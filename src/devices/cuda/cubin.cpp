#include "cuda/cubin.hpp"

#include <elf.h>

#include <cstdint>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace gaso::cuda::detail {
namespace {

// A kernel's ".nv.info.NAME" section is a list of these, each followed by `value` bytes if its
// format is `sized`.
struct Record {
  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t value;
};

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal;
  std::uint16_t offset;
  std::uint32_t bits;
};

constexpr std::uint8_t sized = 4;
constexpr std::uint8_t kind_parameter = 0x17;
constexpr std::uint8_t kind_parameter_bytes = 0x19;
constexpr std::uint8_t kind_large_parameter = 0x45;  // Used when they take more than 4 KiB.
constexpr std::uint8_t symbol_is_kernel = 0x10;

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail("the cubin is cut off or damaged; compile it again");
  }
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes, std::size_t offset) {
  return stored_at<T>(slice(bytes, offset, sizeof(T)).data());
}

std::string_view string_at(std::string_view strings, std::size_t offset) {
  return slice(strings, offset, strings.find('\0', offset) - offset);
}

// By name. Shared memory has a section with a size and no bytes.
std::map<std::string_view, std::string_view> read_sections(std::string_view cubin) {
  const auto header = read<Elf64_Ehdr>(cubin, 0);
  slice(cubin, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  const std::string_view table = slice(cubin, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto section = [&](std::size_t i) {
    return read<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr));
  };
  const Elf64_Shdr names = section(header.e_shstrndx);
  std::map<std::string_view, std::string_view> sections;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr entry = section(i);
    const auto name = string_at(slice(cubin, names.sh_offset, names.sh_size), entry.sh_name);
    if (entry.sh_type == SHT_NOBITS || name.find(".nv.shared") != std::string_view::npos ||
        name.ends_with(".nv.global")) {
      continue;
    }
    sections[name] = slice(cubin, entry.sh_offset, entry.sh_size);
  }
  return sections;
}

Parameters read_parameters(std::string_view info) {
  if (info.empty()) return std::nullopt;
  std::vector<Parameter> parameters;
  std::size_t total = 0;
  for (std::size_t at = 0; at < info.size();) {
    const auto record = read<Record>(info, at);
    at += sizeof record;
    if (record.kind == kind_parameter_bytes) total = record.value;
    if (record.format != sized) continue;
    if (record.kind == kind_parameter || record.kind == kind_large_parameter) {
      const auto entry = read<ParameterRecord>(info, at);
      if (entry.ordinal >= parameters.size()) parameters.resize(entry.ordinal + 1);
      parameters[entry.ordinal] = {
          entry.offset, record.kind == kind_parameter ? entry.bits >> 18 : entry.bits & 0xffff};
    }
    at += record.value;
  }
  // NVIDIA does not document the records, so believe them only if they add up.
  std::size_t end = 0;
  for (const Parameter& parameter : parameters) {
    if (parameter.size == 0 || parameter.offset < end) return std::nullopt;
    end = parameter.offset + parameter.size;
  }
  if (end != total) return std::nullopt;
  return parameters;
}

}  // namespace

KernelTable read_kernels(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG) || read<Elf64_Ehdr>(cubin, 0).e_machine != EM_CUDA) {
    fail<UsageError>("these bytes are not a cubin; make one with compile() or 'nvcc -cubin'");
  }
  auto sections = read_sections(cubin);
  const std::string_view symbols = sections[".symtab"];
  KernelTable kernels;
  for (std::size_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read<Elf64_Sym>(symbols, at);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & symbol_is_kernel) == 0) {
      continue;
    }
    const std::string name(string_at(sections[".strtab"], symbol.st_name));
    const auto info = sections.find(".nv.info." + name);
    kernels[name] = info != sections.end() ? read_parameters(info->second) : std::nullopt;
  }
  return kernels;
}

}  // namespace gaso::cuda::detail
