#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "gaso/image.hpp"

// The driver's and the runtime's streams both point to this.
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace gaso {

// The value of a chain's `$name` for one call. It refers to its name and list, and copies neither.
struct Variable {
  Variable(std::string_view variable, double value) : name(variable), number(value) {}
  Variable(std::string_view variable, std::span<const double> values)
      : name(variable), list(values) {}

  std::string_view name;
  double number = 0;
  std::span<const double> list;  // For a vector or matrix; `number` counts when it is empty.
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
};

// Runs one program, and owns the scratch memory for it. For one thread at a time.
class Runner {
 public:
  struct State;
  explicit Runner(std::unique_ptr<State> state);
  Runner(Runner&& other) noexcept;
  Runner& operator=(Runner&& other) noexcept;
  ~Runner();

  // The views must have the program's layouts, lie on its device and not overlap.
  // Allocates nothing. On CUDA it returns once the work is queued on the runner's stream.
  void run(const ConstView& input, const View& output, Variables variables = {});
  // Returns when all work queued so far is done.
  void wait();

 private:
  std::unique_ptr<State> state_;
};

// A pipeline compiled for one layout and device. Immutable, so threads can share it.
class Program {
 public:
  struct State;
  explicit Program(std::shared_ptr<const State> state);

  Device device() const;
  const Layout& input_layout() const;
  const Layout& output_layout() const;
  // Kernels started by one run.
  int launches() const;

  // `stream` belongs to the device's primary context; null is its default stream.
  Runner runner(CUstream_st* stream = nullptr) const;
  // Runs once and waits. The input may be anywhere; the result is on the same device.
  Image operator()(const ConstView& input, Variables variables = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

// Memory on `device`, not initialised. A GPU's rows are aligned for its widest loads.
Image allocate(const Layout& layout, Device device);
// Copies between views of one size and format, on any devices, and waits.
void copy(const ConstView& from, const View& to);
Image copy_to(Device device, const ConstView& from);

}  // namespace gaso
