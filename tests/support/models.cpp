#include "support/models.hpp"

#include <protozero/pbf_writer.hpp>

#include <cmath>
#include <map>
#include <variant>

namespace gaso::test {
namespace {

using Wholes = std::vector<std::int64_t>;

// Its input is "image". The numbers of the fields are those of onnx.proto.
class ModelWriter {
 public:
  using Attributes = std::map<std::string, std::variant<Wholes, std::string>>;

  std::string reals(const Wholes& shape, const std::vector<float>& numbers) {
    protozero::pbf_writer graph(graph_), tensor(graph, 5);
    tensor.add_packed_float(4, numbers.begin(), numbers.end());
    return describe(tensor, shape, 1);
  }

  std::string weights(const Wholes& shape) {
    std::size_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    std::vector<float> numbers(count);
    for (std::size_t i = 0; i < count; ++i) numbers[i] = std::sin(static_cast<float>(i * i)) / 4;
    return reals(shape, numbers);
  }

  std::string wholes(const Wholes& numbers) {
    protozero::pbf_writer graph(graph_), tensor(graph, 5);
    tensor.add_packed_int64(7, numbers.begin(), numbers.end());
    return describe(tensor, {std::ssize(numbers)}, 7);
  }

  std::string node(const char* operation, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {}) {
    protozero::pbf_writer graph(graph_), writer(graph, 1);
    for (const std::string& input : inputs) writer.add_string(1, input);
    writer.add_string(4, operation);
    for (const auto& [name, value] : attributes) {
      protozero::pbf_writer attribute(writer, 5);
      attribute.add_string(1, name);
      if (const auto* numbers = std::get_if<Wholes>(&value)) {
        attribute.add_packed_int64(8, numbers->begin(), numbers->end());
      } else {
        attribute.add_string(4, std::get<std::string>(value));
      }
    }
    return add_name(writer, 2);
  }

  std::string finish(int channels, const std::string& result) {
    protozero::pbf_writer graph(graph_);
    for (const int field : {11, 12}) {
      protozero::pbf_writer port(graph, field);
      port.add_string(1, field == 11 ? "image" : result);
      protozero::pbf_writer type(port, 2), tensor(type, 1);
      tensor.add_int32(1, 1);
      protozero::pbf_writer shape(tensor, 2);
      for (const int length : {1, channels, 0, 0})
        protozero::pbf_writer(shape, 1).add_int64(1, length);
    }
    std::string bytes;
    protozero::pbf_writer model(bytes);
    model.add_message(7, graph_);
    protozero::pbf_writer(model, 8).add_int64(2, 20);
    return bytes;
  }

 private:
  std::string add_name(protozero::pbf_writer& writer, int field) {
    std::string name(1, next_name_++);
    writer.add_string(field, name);
    return name;
  }

  std::string describe(protozero::pbf_writer& tensor, const Wholes& shape, int data_type) {
    tensor.add_packed_int64(1, shape.begin(), shape.end());
    tensor.add_int32(2, data_type);
    return add_name(tensor, 8);
  }

  std::string graph_;
  char next_name_ = 'A';
};

std::string model_of_shapes() {
  ModelWriter m;
  std::string x = m.node("Pad", {"image", m.wholes({0, 0, 1, 2, 0, 0, 1, 0})}, {{"mode", "edge"}});
  const std::string sides = m.node("Slice", {m.node("Shape", {x}), m.wholes({2}), m.wholes({4})});
  const std::string halves = m.node("Div", {sides, m.wholes({2})});
  const std::string parts = m.node("Concat", {halves, m.wholes({1, 2})}, {{"axis", Wholes{0}}});
  x = m.node("Reshape", {x, m.node("Gather", {parts, m.wholes({2, 0, 3, 1, 3})})});
  x = m.node("Transpose", {x}, {{"perm", Wholes{0, 2, 4, 1, 3}}});
  x = m.node("Reshape", {x, m.node("Concat", {m.wholes({1, -1}), halves}, {{"axis", Wholes{0}}})});
  x = m.node("Squeeze", {m.node("Unsqueeze", {x, m.wholes({1})}), m.wholes({0})});
  return m.finish(1, m.node("ReduceMean", {x, m.wholes({1})}));
}

std::string model_of_windows() {
  ModelWriter m;
  const ModelWriter::Attributes pool{{"kernel_shape", Wholes{3, 2}}, {"pads", Wholes{1, 1, 1, 0}}};
  std::string x = m.node(
      "Concat", {m.node("MaxPool", {"image"}, pool), m.node("AveragePool", {"image"}, pool)});
  x = m.node("SpaceToDepth", {m.node("Clip", {x, m.reals({}, {0.25F})})},
             {{"blocksize", Wholes{2}}});
  x = m.node("ConvTranspose", {m.node("Split", {x}), m.weights({8, 1, 2, 3})},
             {{"strides", Wholes{2, 2}}});
  x = m.node("Resize", {x, "", m.reals({4}, {1, 1, 1.5F, 2})}, {{"mode", "cubic"}});
  const std::string range = m.node("Range", {m.wholes({1}), m.wholes({2}), m.wholes({1})});
  const std::string ones = m.node("Cast", {range}, {{"to", Wholes{1}}});
  x = m.node("BatchNormalization", {m.node("Expand", {x, m.wholes({1})}), ones, ones, ones, ones});
  return m.finish(1, m.node("Where", {m.node("Less", {x, ones}), x, m.node("Tanh", {ones})}));
}

}  // namespace

std::string upscaler_onnx(int channels) {
  ModelWriter m;
  const ModelWriter::Attributes same{{"pads", Wholes{1, 1, 1, 1}}};
  std::string x = m.node("Conv", {"image", m.weights({4, channels, 3, 3}), m.weights({4})}, same);
  x = m.node("PRelu", {x, m.weights({4, 1, 1})});
  x = m.node("Conv", {x, m.weights({std::int64_t{4} * channels, 4, 1, 1})});
  x = m.node("DepthToSpace", {x}, {{"blocksize", Wholes{2}}, {"mode", "CRD"}});
  return m.finish(channels,
                  m.node("Add", {x, m.node("Resize", {"image", "", m.reals({4}, {1, 1, 2, 2})})}));
}

std::vector<std::string> varied_onnx_files() {
  return {upscaler_onnx(3), model_of_shapes(), model_of_windows()};
}

}  // namespace gaso::test
