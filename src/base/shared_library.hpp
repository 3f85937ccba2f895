#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gaso {

// A library loaded at run time. It stays loaded until the process ends, because objects with
// static lifetime may call into it from their destructors.
class SharedLibrary {
 public:
  // `name` is a path, or a file name for the system's loader to find. Throws the loader's reason.
  explicit SharedLibrary(const std::string& name);

  // The file that the loader's search path holds under `name`, found without loading it.
  static std::optional<std::filesystem::path> locate(std::string_view name);

  // The folder of gaso's own modules and helper programs. It is that of the program or library that
  // this code is linked into, or, once installed, the folder `gaso` in it.
  static std::filesystem::path own_folder();

  // Sets `function` to null and returns false if the library has no such symbol.
  template <class Function>
  bool bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
    return function != nullptr;
  }

 private:
  void* address_of(const char* symbol) const;

  void* handle_;
};

}  // namespace gaso
