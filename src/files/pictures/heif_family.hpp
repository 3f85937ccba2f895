// What HEIC and AVIF have in common: their container, and a library that is loaded on first need.
#pragma once

#include "base/shared_library.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {

// Whether the file's first box names one of these as its kind, or as a kind that it is compatible
// with.
bool has_brand(std::string_view start, std::initializer_list<std::string_view> brands);
// Of its items, and of the uses of them: a grid may name one tile many times.
void check_heif_parts(std::string_view file);
// Of a picture that is 8 bits deep or, at `deep_bits`, more.
Storage heif_storage(const Layout& layout, std::string_view format, int deep_bits);
// The pixels of a file that says how large it is, which may be far more than it holds.
Image room_for_picture(int width, int height, int channels, bool is_deep);

// Errors say that `format` needs it, and which `package` has it.
class CodecLibrary {
 public:
  CodecLibrary(const std::string& file, std::string_view format, std::string_view package);

  template <class Function>
  Function* find(const char* symbol) const {
    Function* function = nullptr;
    if (!library_.bind(symbol, function)) fail("{} is too old: it has no {}", file_, symbol);
    return function;
  }

 private:
  std::string file_;
  SharedLibrary library_;
};

// A member that stands for the function of that name, in a struct that has a `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define GASO_FROM_LIBRARY(name) decltype(::name)* const name = library.find<decltype(::name)>(#name)

}  // namespace gaso::pictures
