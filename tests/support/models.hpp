// Small ONNX files. The tests in Python have the models that are compared with ONNX Runtime.
#pragma once

#include <string>
#include <vector>

namespace gaso::test {

// Two layers and a pixel shuffle that double a picture of 1 or 3 channels.
std::string upscaler_onnx(int channels);
// Between them, they use every family of operators.
std::vector<std::string> varied_onnx_files();

}  // namespace gaso::test
