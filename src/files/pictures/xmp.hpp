#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pugi {
class xml_document;  // NOLINT(readability-identifier-naming)
}

namespace gaso::pictures {

// An XMP packet. A property may be written as an element or as an attribute, and both are found.
class Xmp {
 public:
  struct Name {
    std::string_view space;  // The address that its prefix stands for.
    std::string_view local;
  };

  // A packet that is not XML counts as empty, since nothing can be known of what it gives away.
  explicit Xmp(std::string_view packet);
  ~Xmp();

  bool is_damaged() const { return is_damaged_; }
  // Returns whether there was any.
  bool remove(const std::function<bool(const Name&)>& is_unwanted);
  // Of a property that repeats one of EXIF's.
  void set_number(std::string_view local, int value);
  // Returns false, and does nothing, if the packet has such a property. `name` has the usual
  // prefix.
  bool add(std::string_view name, const std::vector<std::string>& values);
  // The very bytes that were given, if nothing has changed.
  std::string text() const;

 private:
  Name name_of(std::string_view qualified) const;

  std::string packet_;
  std::unique_ptr<pugi::xml_document> document_;
  std::map<std::string, std::string, std::less<>> spaces_;  // By prefix.
  bool is_damaged_ = false;
  bool is_changed_ = false;
};

}  // namespace gaso::pictures
