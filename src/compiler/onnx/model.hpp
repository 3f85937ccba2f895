// What an ONNX file says, as far as running it needs.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "onnx/array.hpp"
#include "onnx/external_data.hpp"

namespace gaso::onnx {

// One number, a list or a tensor; or a text.
struct Attribute {
  Array numbers;
  std::string text;
};

struct Node {
  std::string name;
  std::string operation;            // With its domain, unless that is ONNX's own.
  std::vector<std::string> inputs;  // One that is left out has an empty name.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

struct Port {
  std::string name;
  std::int64_t data_type = 0;
  Shape shape;  // With 0 for a length that is left open.
};

struct Model {
  std::int64_t opset = 0;
  std::vector<Node> nodes;  // Each comes after those that it reads.
  std::map<std::string, Array> weights;
  std::vector<Port> inputs;  // Without those that are weights.
  std::vector<Port> outputs;
};

Model read_model(std::string_view bytes, const DataFolder& folder);
// The paths of the files that it keeps weights in, as far as they may be held. It leaves errors to
// `read_model`.
std::vector<std::string> data_files_of(std::string_view bytes, const DataFolder& folder);

// A name from the file, short and on one line, for a message.
std::string shown(std::string_view name);

}  // namespace gaso::onnx
