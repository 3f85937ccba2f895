#include "agreement.hpp"

#include <bit>
#include <cstring>

#include "base/arithmetic.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "graph/evaluate.hpp"
#include "support/images.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

constexpr std::byte untouched{0x5A};

// An image within a row of bytes that ends with its last sample, and its copy on a device.
class PlacedImage {
 public:
  PlacedImage(const lower::Backend& backend, const Layout& layout, bool awkward)
      : backend_(backend), view_{layout} {
    const int unit = sample_bytes(layout.format.type);
    std::int64_t size = 0;
    for (int index = 0; index < layout.format.plane_count(); ++index) {
      const std::int64_t bytes = plane_row_bytes(layout, index);
      const std::int64_t rows = plane_rows(layout, index);
      const std::int64_t stride = awkward ? bytes + unit : round_up(bytes, 16);
      size = round_up(size, 16) + (awkward ? unit : 0);
      offsets_[index] = size + (awkward ? stride * (rows - 1) : 0);
      view_.planes[index] = {nullptr, awkward ? -stride : stride, stride * rows};
      size += stride * (rows * layout.frames - 1) + bytes;
    }
    bytes_.assign(size, untouched);
    device_ = backend.allocate(size);
  }

  View on_host() { return at(bytes_.data(), Device::cpu()); }
  View on_device() const { return at(device_.get(), backend_.device()); }
  void upload() {
    backend_.copy(raw(bytes_.data(), Device::cpu()), raw(device_.get(), backend_.device()));
  }
  void download() {
    backend_.copy(raw(device_.get(), backend_.device()), raw(bytes_.data(), Device::cpu()));
  }

  bool gaps_are_untouched() {
    Image blank(view_.layout);
    std::memset(blank.view().planes[0].data, static_cast<int>(untouched),
                packed_size(view_.layout));
    copy_on_host(blank, on_host());
    return std::ranges::count(bytes_, untouched) == std::ssize(bytes_);
  }

 private:
  View at(void* data, Device device) const {
    View view = view_;
    view.device = device;
    for (int index = 0; index < 4; ++index)
      view.planes[index].data = static_cast<std::byte*>(data) + offsets_[index];
    return view;
  }

  View raw(void* data, Device device) const {
    return packed_view(data, layout_of(static_cast<int>(bytes_.size()), 1, "gray8"), device);
  }

  const lower::Backend& backend_;
  View view_;
  std::array<std::int64_t, 4> offsets_{};
  std::vector<std::byte> bytes_;
  std::shared_ptr<void> device_;
};

// An integer as two floats that hold it exactly.
void append_as_floats(ir::Value value, ir::Values& channels) {
  if (value.type() != ir::Type::i32) return channels.push_back(to_float(value));
  channels.push_back(to_float(value >> 16));
  channels.push_back(to_float(value & 65535));
}

}  // namespace

void expect_agreement(const BackendPointer& backend, const graph::Graph& graph, const Image& input,
                      bool fuse) {
  const Image expected = graph::evaluate(graph, input);
  Runner runner = engine::compile(lower::make_plan(graph, backend->target(), fuse), backend,
                                  DiskCache::from_environment())
                      .runner();
  for (const bool awkward : {false, true}) {
    SCOPED_TRACE(awkward ? "unaligned and upside down" : "aligned");
    PlacedImage from(*backend, input.layout(), awkward);
    PlacedImage to(*backend, expected.layout(), awkward);
    copy_on_host(input, from.on_host());
    from.upload();
    to.upload();
    runner.run(from.on_device(), to.on_device());
    runner.wait();
    to.download();
    ASSERT_TRUE(identical(to.on_host(), expected));
    EXPECT_TRUE(to.gaps_are_untouched());
  }
}

void expect_random_chain_agrees(const BackendPointer& backend, unsigned seed, bool fuse) {
  const auto [layout, chain] = random_case(seed);
  SCOPED_TRACE(fmt::format("seed {}{}: {} through {}", seed, fuse ? "" : ", unfused",
                           describe(layout), chain));
  const graph::Graph graph =
      engine::build_graph(Pipeline::parse(chain), layout, DiskCache::from_environment());
  expect_agreement(backend, graph, noise_image(layout, seed), fuse);
}

void expect_random_operations_agree(const BackendPointer& backend, unsigned seed) {
  SCOPED_TRACE(fmt::format("operations of seed {}", seed));
  Random random(seed);
  constexpr int width = 200;
  Image input(layout_of(width, 1, "rgba32f"));
  auto* bits = reinterpret_cast<std::uint32_t*>(input.view().planes[0].data);
  for (int index = 0; index < 4 * width; ++index) {
    bits[index] = random.bits(index % 4 < 2 ? ir::Type::f32 : ir::Type::i32);
    // The interpreter would make a signalling NaN quiet as it read it.
    if (std::isnan(std::bit_cast<float>(bits[index]))) bits[index] |= 1 << 22;
  }

  // Row y of the output is the y-th value, so every step is seen.
  graph::Graph graph(input.layout());
  constexpr int rows = 256;
  graph::StageBuilder stage(graph, "operations", {width, rows});
  const ir::Values pixel =
      stage.pixel(graph.input().stage(), stage.x(), stage.integer(0), ir::Border::inside);
  const ir::Value whole = bitcast(ir::Type::i32, pixel[2]);
  const ir::Value other = bitcast(ir::Type::i32, pixel[3]);
  ir::Values values{
      pixel[0], pixel[1], whole, other, whole & 255, other >> 17, to_float(other & 255)};
  std::vector<ir::Type> types;
  for (const ir::Value value : values) types.push_back(value.type());
  apply_steps(random_steps(random, types, 90), stage, values);
  ir::Values shown;
  for (const ir::Value value : values) {
    const bool is_half = value.op() == ir::Op::float_to_half;
    if (!value.constant() && !is_half) append_as_floats(value, shown);
  }
  ir::Value result = stage.real(0);
  for (int row = 0; row < std::ssize(shown); ++row)
    result = select(equal(stage.y(), row), shown[row], result);
  graph.set_output({layout_of(width, rows, "gray32f"), {stage.finish(ir::Values{result})}});
  expect_agreement(backend, graph, input);
}

unsigned seeds(unsigned usual) {
  const char* effort = std::getenv("GASO_TEST_EFFORT");
  return effort != nullptr ? usual * std::stoi(effort) : usual;
}

}  // namespace gaso::test
