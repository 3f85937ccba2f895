// The numbers of the fields are those of onnx.proto. A field of another wire type is passed over,
// as protobuf's own parser would do.
#include "onnx/model.hpp"

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <charconv>
#include <set>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/half.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace gaso::onnx {
namespace {

using Message = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr std::size_t most_ports = 1024;  // Of a node.
constexpr std::size_t most_attributes = 64;
constexpr std::int64_t tensors_per_node = 4;

constexpr std::uint32_t varint(int field) { return protozero::tag_and_type(field, Wire::varint); }
constexpr std::uint32_t fixed32(int field) { return protozero::tag_and_type(field, Wire::fixed32); }
constexpr std::uint32_t fixed64(int field) { return protozero::tag_and_type(field, Wire::fixed64); }
constexpr std::uint32_t sized(int field) {
  return protozero::tag_and_type(field, Wire::length_delimited);
}

std::string_view view_of(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

// The last such field, which is empty if there is none.
std::string_view part_of(std::string_view bytes, int field) {
  std::string_view part = "";  // NOLINT(*-redundant-string-init): protozero needs an address.
  for (Message message(bytes.data(), bytes.size()); message.next(field, Wire::length_delimited);)
    part = view_of(message);
  return part;
}

std::int64_t number_of(std::string_view bytes, int field) {
  std::int64_t number = 0;
  for (Message message(bytes.data(), bytes.size()); message.next(field, Wire::varint);)
    number = message.get_int64();
  return number;
}

template <class Take>
void for_each_part(std::string_view bytes, int field, Take take) {
  for (Message message(bytes.data(), bytes.size()); message.next(field, Wire::length_delimited);)
    take(view_of(message));
}

template <class Take>
void for_each_whole(Message& message, Take take) {
  if (message.wire_type() == Wire::varint) {
    take(message.get_int64());
  } else {
    for (const std::int64_t number : message.get_packed_int64()) take(number);
  }
}

template <class Number>
void append_bytes(std::string& bytes, Number number, std::size_t size = sizeof(Number)) {
  bytes += as_text(&number, size);
}

bool is_own_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

[[noreturn]] void reject_damage(std::string_view cause) { fail("it is damaged: {}", cause); }

// How the numbers of one data type lie in raw bytes.
struct Storage {
  std::int64_t size = 0;
  double (*read)(const void* place) = nullptr;
};

template <class Number>
constexpr Storage stored_as{sizeof(Number), [](const void* place) {
                              return static_cast<double>(stored_at<Number>(place));
                            }};

Storage storage_of(std::int64_t data_type) {
  constexpr Storage half{
      2, [](const void* at) -> double { return half_to_float(stored_at<std::uint16_t>(at)); }};
  constexpr Storage brain{2, [](const void* at) -> double {
                            return std::bit_cast<float>(stored_at<std::uint16_t>(at) * 0x10000U);
                          }};
  constexpr std::array<Storage, 17> storages{Storage{},
                                             stored_as<float>,
                                             stored_as<std::uint8_t>,
                                             stored_as<std::int8_t>,
                                             stored_as<std::uint16_t>,
                                             stored_as<std::int16_t>,
                                             stored_as<std::int32_t>,
                                             stored_as<std::int64_t>,
                                             Storage{},
                                             stored_as<std::uint8_t>,
                                             half,
                                             stored_as<double>,
                                             stored_as<std::uint32_t>,
                                             stored_as<std::uint64_t>,
                                             Storage{},
                                             Storage{},
                                             brain};
  return storages.at(data_type);
}

Port read_port(std::string_view bytes) {
  const std::string_view type = part_of(part_of(bytes, 2), 1);
  Port port{std::string(part_of(bytes, 1)), number_of(type, 1)};
  for_each_part(part_of(type, 2), 1, [&](std::string_view axis) {
    port.shape.push_back(std::max<std::int64_t>(number_of(axis, 1), 0));
    if (port.shape.size() > most_axes) reject_damage("a tensor has too many axes");
  });
  return port;
}

class ModelReader {
 public:
  explicit ModelReader(const DataFolder& folder) : folder_(folder) {}

  void read_graph(std::string_view bytes, Model& model) {
    for_each_part(bytes, 1, [&](std::string_view node) {
      check_limit(Limit::model_nodes, std::ssize(model.nodes) + 1, "a model");
      model.nodes.push_back(read_node(node));
    });
    for_each_part(bytes, 5, [&](std::string_view tensor) {
      count_tensor();
      model.weights[std::string(part_of(tensor, 8))] = read_tensor(tensor);
    });
    for_each_part(bytes, 11, [&](std::string_view input) {
      Port port = read_port(input);
      if (model.weights.contains(port.name)) return;
      count_tensor();
      model.inputs.push_back(std::move(port));
    });
    for_each_part(bytes, 12, [&](std::string_view output) {
      count_tensor();
      model.outputs.push_back(read_port(output));
    });
  }

 private:
  void count_tensor() { check_limit(Limit::model_nodes, ++tensors_ / tensors_per_node, "a model"); }

  Node read_node(std::string_view bytes) {
    Node node{std::string(part_of(bytes, 3)), std::string(part_of(bytes, 4))};
    if (const std::string_view domain = part_of(bytes, 7); !is_own_domain(domain))
      node.operation = fmt::format("{}.{}", domain, node.operation);
    const auto read_names = [&](int field, std::vector<std::string>& names) {
      for_each_part(bytes, field, [&](std::string_view name) {
        if (names.size() == most_ports) reject_damage("a node has too many inputs or outputs");
        names.emplace_back(name);
      });
    };
    read_names(1, node.inputs);
    read_names(2, node.outputs);
    std::size_t attributes = 0;
    for_each_part(bytes, 5, [&](std::string_view attribute) {
      if (++attributes > most_attributes) reject_damage("a node has too many attributes");
      node.attributes[std::string(part_of(attribute, 1))] = read_attribute(attribute);
    });
    return node;
  }

  Attribute read_attribute(std::string_view bytes) {
    enum : std::uint8_t { one_real = 1, one_whole = 2, tensor = 4, reals = 6 };
    const std::int64_t type = number_of(bytes, 20);
    if (type == tensor) return {read_tensor(part_of(bytes, 5))};
    std::vector<double> numbers;
    const auto take = [&](auto number) {
      budget_.spend(1);
      numbers.push_back(static_cast<double>(number));
    };
    for (Message message(bytes.data(), bytes.size()); message.next();) {
      switch (message.tag_and_type()) {
        case fixed32(2):
        case fixed32(7):
          take(message.get_float());
          break;
        case sized(7):
          for (const float number : message.get_packed_float()) take(number);
          break;
        case varint(3):
        case varint(8):
        case sized(8):
          for_each_whole(message, take);
          break;
        default:
          message.skip();
      }
    }
    const bool is_one = type == one_real || type == one_whole;
    if (is_one) numbers.resize(1);  // Some writers leave out a zero.
    return {Array(budget_, type == one_real || type == reals ? Element::f32 : Element::whole,
                  is_one ? Shape{} : Shape{std::ssize(numbers)},
                  [&](std::int64_t index) { return numbers[index]; }),
            std::string(part_of(bytes, 4))};
  }

  Array read_tensor(std::string_view bytes) {
    const std::int64_t data_type = number_of(bytes, 2);
    const Element element = element_of(data_type);
    const Storage storage = storage_of(data_type);
    const Shape shape = read_shape(bytes);
    Budget(budget_).spend(count_of(shape));  // Before any of it is fetched.
    const std::int64_t length = count_of(shape) * storage.size;
    std::string copy;
    std::string_view raw = part_of(bytes, 9);
    if (const bool is_external = number_of(bytes, 14) == 1; is_external || raw.empty()) {
      copy = is_external ? external_bytes(bytes, length) : typed_bytes(bytes, storage.size, length);
      raw = copy;
    }
    if (std::ssize(raw) != length) {
      reject_damage(
          fmt::format("the data of '{}' does not fit its shape", shown(part_of(bytes, 8))));
    }
    return {budget_, element, shape,
            [&](std::int64_t index) { return storage.read(raw.data() + index * storage.size); }};
  }

  static Shape read_shape(std::string_view bytes) {
    Shape shape;
    for (Message message(bytes.data(), bytes.size()); message.next();) {
      if (message.tag_and_type() != varint(1) && message.tag_and_type() != sized(1)) {
        message.skip();
        continue;
      }
      for_each_whole(message, [&](std::int64_t length) {
        shape.push_back(length);
        count_of(shape);
      });
    }
    return shape;
  }

  // The typed fields as raw bytes. It stops soon after the `length` that is expected.
  static std::string typed_bytes(std::string_view bytes, std::int64_t size, std::int64_t length) {
    std::string raw;
    for (Message message(bytes.data(), bytes.size());
         std::ssize(raw) <= length && message.next();) {
      switch (message.tag_and_type()) {
        case sized(4):
        case sized(10):
          raw += view_of(message);
          break;
        case fixed32(4):
          append_bytes(raw, message.get_float());
          break;
        case fixed64(10):
          append_bytes(raw, message.get_double());
          break;
        case varint(5):
        case sized(5):
        case varint(7):
        case sized(7):
        case varint(11):
        case sized(11):
          for_each_whole(message, [&](std::int64_t number) {
            if (std::ssize(raw) <= length) append_bytes(raw, number, size);
          });
          break;
        default:
          message.skip();
      }
    }
    return raw;
  }

  std::string external_bytes(std::string_view bytes, std::int64_t length) const {
    std::string location;
    std::int64_t offset = 0;
    for_each_part(bytes, 13, [&](std::string_view entry) {
      const std::string_view key = part_of(entry, 1), value = part_of(entry, 2);
      if (key == "location") location = value;
      if (key != "offset" && key != "length") return;
      std::int64_t number = -1;
      const char* end = std::to_address(value.end());
      if (std::from_chars(std::to_address(value.begin()), end, number).ptr != end || number < 0 ||
          (key == "length" && number != length))
        reject_damage(fmt::format("the {} of '{}' is wrong", key, shown(part_of(bytes, 8))));
      if (key == "offset") offset = number;
    });
    return folder_.read(location, offset, length);
  }

  const DataFolder& folder_;
  Budget budget_;
  std::int64_t tensors_ = 0;
};

}  // namespace

Model read_model(std::string_view bytes, const DataFolder& folder) {
  check_limit(Limit::model_bytes, std::ssize(bytes), "a model");
  Model model;
  try {
    for_each_part(bytes, 8, [&](std::string_view opset) {
      if (is_own_domain(part_of(opset, 1))) model.opset = number_of(opset, 2);
    });
    ModelReader(folder).read_graph(part_of(bytes, 7), model);
  } catch (const protozero::exception&) {
    model = {};
  }
  if (model.opset == 0 || model.outputs.empty())
    fail("it is not an ONNX model, or it is damaged or cut short");
  return model;
}

std::vector<std::string> data_files_of(std::string_view bytes, const DataFolder& folder) {
  const std::int64_t most = limit_of(Limit::model_nodes) * tensors_per_node;
  std::set<std::string> locations;
  const auto look_in = [&](std::string_view tensor) {
    if (number_of(tensor, 14) != 1) return;
    for_each_part(tensor, 13, [&](std::string_view entry) {
      if (part_of(entry, 1) == "location" && std::ssize(locations) < most)
        locations.emplace(part_of(entry, 2));
    });
  };
  try {
    for_each_part(part_of(bytes, 7), 5, look_in);
    for_each_part(part_of(bytes, 7), 1, [&](std::string_view node) {
      for_each_part(node, 5, [&](std::string_view attribute) { look_in(part_of(attribute, 5)); });
    });
  } catch (const protozero::exception&) {
    return {};
  }
  std::vector<std::string> files;
  for (const std::string& location : locations) {
    if (folder.may_hold(location)) files.push_back(folder.path / location);
  }
  return files;
}

std::string shown(std::string_view name) {
  constexpr std::size_t longest = 120;
  std::string text;
  for (const char letter : printable(name.substr(0, longest)))
    text += letter == '\n' ? "\\x0a" : letter == '\t' ? "\\x09" : std::string(1, letter);
  return name.size() > longest ? text + "..." : text;
}

}  // namespace gaso::onnx
