#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gaso/image.hpp"

// The driver's and the runtime's streams both point to this.
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace gaso {

// As a layout's width and height, compiles a program whose calls each take a list of images of any
// sizes. The layout's `frames` is then the most that a list can hold.
inline constexpr int any_size = -1;

// The value of a chain's `$name` for one call. It refers to its name, numbers or samples, and
// copies none of them.
struct Variable {
  Variable(std::string_view variable, double value) : name(variable), number(value) {}
  // The numbers of one value, for the whole batch; or those of one for each image, in order.
  Variable(std::string_view variable, std::span<const double> values)
      : name(variable), list(values) {}
  // A further input.
  Variable(std::string_view variable, const ConstView& view) : name(variable), image(view) {}
  Variable(std::string_view variable, const Image& given) : Variable(variable, given.view()) {}
  // A further input or output.
  Variable(std::string_view variable, const View& view)
      : name(variable), image(view), writable(true) {}
  Variable(std::string_view variable, Image& given) : Variable(variable, given.view()) {}

  // Those of `list`, or else of `chance`, or else `number`.
  std::span<const double> numbers() const {
    if (!list.empty()) return list;
    return chance ? std::span<const double>(*chance) : std::span(&number, 1);
  }

  std::string_view name;
  double number = 0;
  std::span<const double> list;
  std::optional<std::array<double, 4>> chance;  // A copy, so that a Chance may be a temporary.
  std::optional<ConstView> image;
  bool writable = false;
};

// What a chain's random filters draw from; pass it among a call's variables. A call without one
// draws afresh. The frames of a batch share their draws, and the images of a list count up from
// `index`.
class Chance {
 public:
  static constexpr std::string_view variable = "#chance";

  explicit Chance(std::uint64_t seed, std::uint32_t epoch = 0, std::uint32_t index = 0)
      : numbers_{1.0 * (seed & 0xFFFFFFFF), 1.0 * (seed >> 32), 1.0 * epoch, 1.0 * index} {}
  // With a seed from the operating system.
  static Chance fresh();

  const std::array<double, 4>& numbers() const { return numbers_; }
  operator Variable() const {
    Variable made(variable, 0.0);
    made.chance = numbers_;
    return made;
  }

 private:
  std::array<double, 4> numbers_;
};

// The variables of one call: braces, or any contiguous range.
class Variables : public std::span<const Variable> {
 public:
  using span::span;
  Variables(std::initializer_list<Variable> list) : span(list.begin(), list.size()) {}
};

struct CompileOptions {
  // If false, every filter writes its result to memory. The pixels are the same.
  bool fuse = true;
  // For each `$name` that stands for an image. It has one frame, or as many as the input.
  std::map<std::string, Layout> inputs;
};

// Runs one program, and owns its scratch memory and earlier frames. For one thread at a time.
class Runner {
 public:
  struct State;
  explicit Runner(std::unique_ptr<State> state);
  Runner(Runner&& other) noexcept;
  Runner& operator=(Runner&& other) noexcept;
  ~Runner();

  State& state() { return *state_; }

  // The views must have the program's layouts, lie on its device and not overlap.
  // On CUDA it returns once the work is queued on the runner's stream. It allocates nothing, unless
  // sizes vary from call to call and its scratch memory has to grow.
  void run(const ConstView& input, const View& output, Variables variables = {});
  // For a program compiled for `any_size`. Each image is one frame, and the output has a frame
  // for each.
  void run(std::span<const ConstView> images, const View& output, Variables variables = {});
  // Filters that read earlier frames take each batch to follow the one before. After this, the
  // next one is the start of a clip.
  void reset();
  // Returns when all work queued so far is done.
  void wait();
  // As Program::scratch_bytes, with what sizes that vary have added so far.
  std::size_t scratch_bytes() const;

 private:
  std::unique_ptr<State> state_;
};

// A pipeline compiled for one layout and device. Immutable, so threads can share it.
class Program {
 public:
  struct State;
  explicit Program(std::shared_ptr<const State> state);

  const State& state() const { return *state_; }
  Device device() const;
  const Layout& input_layout() const;
  const Layout& output_layout() const;
  // What each `output($name)` writes to the view that a call gives for it.
  const std::map<std::string, Layout>& further_outputs() const;
  // Kernels started by one run; or for each frame, if a filter reads earlier frames.
  int launches() const;
  // How many numbers each `$name` needs for one image.
  std::map<std::string, int> variables() const;
  // The whole images that each runner holds between kernels and between runs.
  std::size_t scratch_bytes() const;

  // `stream` belongs to the device's primary context; null is its default stream.
  Runner runner(CUstream_st* stream = nullptr) const;
  // Runs once and waits. Images may be anywhere; the result is on the input's device.
  Image operator()(const ConstView& input, Variables variables = {}) const;
  Image operator()(std::span<const ConstView> images, Variables variables = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

// Memory on `device`, not initialised. A GPU's rows are aligned for its widest loads.
Image allocate(const Layout& layout, Device device);
// Copies between views of one size and format, on any devices, and waits.
void copy(const ConstView& from, const View& to);
Image copy_to(Device device, const ConstView& from);

}  // namespace gaso
