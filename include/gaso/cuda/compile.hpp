// CUDA C++ to machine code, through NVRTC. Nothing here needs a GPU or a driver.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/cuda/device.hpp"

namespace gaso::cuda {

struct SourceOptions {
  std::string name = "kernel.cu";  // For messages.
  // NVRTC's options, such as "--fmad=false" or "-I/some/folder". An "-arch=" here wins.
  std::vector<std::string> flags;
  // The text of files that the source includes, by name.
  std::map<std::string, std::string> headers;
  // Kernels and variables that are not extern "C", such as "scale<float>" or "&tables::gamma".
  std::vector<std::string> names;
  // Of the driver that is to load the code. An NVRTC of a later major version is passed over.
  std::optional<Version> driver;
};

struct Compiled {
  std::string cubin;  // Empty for a card that is newer than NVRTC; Module::load then takes the PTX.
  std::string ptx;
  // Warnings, and the assembler's report that read_resources() reads.
  std::string log;
  // The symbol of each of SourceOptions::names.
  std::map<std::string, std::string> symbols;
};

// Uses the first NVRTC that suits. Throws a CompileError with the log. Threads may compile at once.
Compiled compile(std::string_view source, Architecture architecture,
                 const SourceOptions& options = {});

// Why NVRTC cannot be used, or nothing if it can. These two load it.
std::optional<std::string> why_no_nvrtc();
Version nvrtc_version();
// Of the NVRTC that `compile` would use. Throws, saying what to install, if none suits.
Version nvrtc_version_for(Architecture architecture, std::optional<Version> driver);
// Text that changes when NVRTC does, for the keys of caches. It does not load the library.
std::string nvrtc_identity();

}  // namespace gaso::cuda
