#include "pictures/xmp.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include <utility>
#include "base/text.hpp"

namespace gaso::pictures {
namespace {

constexpr std::string_view declaration = "xmlns:";
constexpr const char* rdf_space = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";

// Nesting is bounded before anything recurses. Removing an attribute walks those before it.
bool is_too_intricate(pugi::xml_node node, int depth = 0) {
  constexpr int deepest = 64, most_attributes = 2000;
  return depth > deepest ||
         std::distance(node.attributes_begin(), node.attributes_end()) > most_attributes ||
         std::any_of(node.begin(), node.end(),
                     [&](auto child) { return is_too_intricate(child, depth + 1); });
}

// `visit` may remove the element that it is given, and then returns false.
void for_each_element(pugi::xml_node parent, const std::function<bool(pugi::xml_node)>& visit) {
  for (pugi::xml_node next = parent.first_child(); !next.empty();) {
    const pugi::xml_node node = std::exchange(next, next.next_sibling());
    if (node.type() == pugi::node_element && visit(node)) for_each_element(node, visit);
  }
}

const char* usual_space(std::string_view prefix) {
  if (prefix == "dc") return "http://purl.org/dc/elements/1.1/";
  if (prefix == "exif") return "http://ns.adobe.com/exif/1.0/";
  return prefix == "photoshop" ? "http://ns.adobe.com/photoshop/1.0/"
                               : "http://ns.adobe.com/xmp/1.0/DynamicMedia/";
}

// Null for a plain value.
const char* kind_of_list(std::string_view name) {
  if (name == "dc:subject") return "rdf:Bag";
  if (name == "dc:creator") return "rdf:Seq";
  return name.starts_with("dc:") || name.starts_with("exif:") ? "rdf:Alt" : nullptr;
}

// Text that is not UTF-8 is Latin-1, as PNG defines. XML has no place for control characters.
std::string as_xml_text(std::string_view bytes) {
  const bool is_wide = is_utf8(bytes);
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte < ' ' && byte != '\n' && byte != '\t') continue;
    if (byte < 0x80 || is_wide) {
      text += static_cast<char>(byte);
    } else {
      text += {static_cast<char>(0xC0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3F))};
    }
  }
  return text;
}

}  // namespace

Xmp::Xmp(std::string_view packet)
    : packet_(packet), document_(std::make_unique<pugi::xml_document>()) {
  if (packet.empty()) return;
  is_damaged_ = !document_->load_buffer(
                    packet.data(), packet.size(),
                    pugi::parse_default | pugi::parse_pi | pugi::parse_ws_pcdata_single) ||
                is_too_intricate(*document_);
  if (is_damaged_) {
    document_->reset();
    packet_.clear();
  }
  for_each_element(*document_, [&](pugi::xml_node node) {
    for (const pugi::xml_attribute attribute : node.attributes()) {
      const std::string_view name = attribute.name();
      // An address is searched for each name in its space.
      constexpr std::size_t longest = 256;
      if (name.starts_with(declaration))
        spaces_.emplace(name.substr(declaration.size()),
                        std::string_view(attribute.value()).substr(0, longest));
    }
    return true;
  });
}

Xmp::~Xmp() = default;

Xmp::Name Xmp::name_of(std::string_view qualified) const {
  const std::size_t colon = qualified.find(':');
  // A declaration belongs to the space that it declares.
  const bool declares = qualified.starts_with(declaration);
  const auto space =
      spaces_.find(declares ? qualified.substr(colon + 1) : qualified.substr(0, colon));
  return {space != spaces_.end() ? std::string_view(space->second) : "",
          declares ? "" : qualified.substr(colon + 1)};
}

bool Xmp::remove(const std::function<bool(const Name&)>& is_unwanted) {
  bool found = false;
  for_each_element(*document_, [&](pugi::xml_node node) {
    if (is_unwanted(name_of(node.name()))) {
      found = true;
      return !node.parent().remove_child(node);
    }
    for (pugi::xml_attribute next = node.first_attribute(); !next.empty();) {
      const pugi::xml_attribute attribute = std::exchange(next, next.next_attribute());
      if (is_unwanted(name_of(attribute.name()))) found |= node.remove_attribute(attribute);
    }
    return true;
  });
  is_changed_ |= found;
  return found;
}

void Xmp::set_number(std::string_view local, int value) {
  const auto set = [&](const char* name, auto holder) {
    if (name_of(name).local != local || holder.as_int(value) == value) return;
    holder = value;
    is_changed_ = true;
  };
  for_each_element(*document_, [&](pugi::xml_node node) {
    set(node.name(), node.text());
    for (const pugi::xml_attribute attribute : node.attributes()) set(attribute.name(), attribute);
    return true;
  });
}

bool Xmp::add(std::string_view name, const std::vector<std::string>& values) {
  const std::string qualified(name);
  if (values.empty() || !document_
                             ->find_node([&](pugi::xml_node node) {
                               return node.name() == name ||
                                      !node.attribute(qualified.c_str()).empty();
                             })
                             .empty()) {
    return false;
  }
  pugi::xml_node root = document_->find_node(
      [&](pugi::xml_node node) { return name_of(node.name()).local == "RDF"; });
  if (root.empty()) {
    document_->load_string("<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF/></x:xmpmeta>");
    root = document_->first_child().first_child();
  }
  if (root.attribute("xmlns:rdf").empty()) root.append_attribute("xmlns:rdf") = rdf_space;
  const std::string prefix = qualified.substr(0, qualified.find(':'));
  pugi::xml_node description = root.append_child("rdf:Description");
  description.append_attribute("rdf:about") = "";
  description.append_attribute(("xmlns:" + prefix).c_str()) = usual_space(prefix);
  pugi::xml_node property = description.append_child(qualified.c_str());
  if (const char* kind = kind_of_list(name)) {
    pugi::xml_node list = property.append_child(kind);
    for (const std::string& value : values) {
      pugi::xml_node item = list.append_child("rdf:li");
      if (std::string_view(kind) == "rdf:Alt") item.append_attribute("xml:lang") = "x-default";
      item.text() = as_xml_text(value).c_str();
    }
  } else {
    property.text() = as_xml_text(values.front()).c_str();
  }
  return is_changed_ = true;
}

std::string Xmp::text() const {
  if (!is_changed_) return packet_;
  std::ostringstream text;
  document_->save(text, "", pugi::format_raw | pugi::format_no_declaration, pugi::encoding_utf8);
  return std::move(text).str();
}

}  // namespace gaso::pictures
