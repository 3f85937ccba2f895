#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gaso::cuda::detail {

struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator==(const Parameter&) const = default;
};

using Parameters = std::optional<std::vector<Parameter>>;
using KernelTable = std::map<std::string, Parameters, std::less<>>;

// The kernels of a cubin, with the parameters of each whose records are understood.
// Throws if the bytes are not a whole cubin: the driver takes no length and would read past them.
//
// The driver can list parameters too, but only from CUDA 12.4, and only by failing a call at the
// end of the list, which compute-sanitizer reports as an error of the program's.
KernelTable read_kernels(std::string_view cubin);

}  // namespace gaso::cuda::detail
