// What reaches the driver and what is refused before it, on the fake driver.
#include "common.hpp"
#include "copy_checks.hpp"
#include "engine/allocations.hpp"
#include "fake_driver.hpp"

namespace gaso::cuda {
namespace {

using Bytes = std::array<std::uint8_t, 4>;

class OnFake : public testing::Test {
 protected:
  FakeDriver fake;
  Context context = Context::primary(fake.device());
  Stream stream{context};
};

using Copies = OnFake;

TEST_F(Copies, OfFlatMemory) { check_flat_copies(stream); }
TEST_F(Copies, OfRegions) { check_copies_of_regions(stream); }
TEST_F(Copies, Fill) { check_fills(stream); }

TEST_F(Copies, WaitOnlyWhenAsked) {
  Buffer<int> buffer(context, 1);
  const std::array one{1};
  copy_async(one, buffer, stream);
  EXPECT_EQ(fake.count("cuStreamSynchronize"), 0);
  copy(one, buffer, stream);
  EXPECT_EQ(fake.count("cuStreamSynchronize"), 1);
}

TEST_F(Copies, RefuseWrongShapes) {
  Buffer<int> six(context, 6);
  PitchedBuffer<int> wide(context, {3, 2});
  const Array<int> tall(context, {2, 3});
  int* data = six.data();
  EXPECT_TRUE(refuses("copy 5 elements into 6", [&] { copy(std::vector<int>(5), six, stream); }));
  EXPECT_TRUE(refuses("copy 3x2 elements into 2x3", [&] { copy(wide, tall, stream); }));
  EXPECT_TRUE(refuses("pitch in bytes", [&] { copy(Pitched(data, {3, 2}, 3), wide, stream); }));
  EXPECT_TRUE(refuses("slices", [&] { copy(Pitched(data, {3, 2}, 12, 1), wide, stream); }));
  EXPECT_TRUE(refuses("null", [&] { copy(DeviceSpan<int>(nullptr, 6), wide, stream); }));
  EXPECT_TRUE(refuses("outside", [&] { six.span().subspan(5, 2); }));
  EXPECT_TRUE(refuses("outside", [&] { six.span().subspan(SIZE_MAX, 2); }));
  EXPECT_TRUE(refuses("outside", [&] { wide.view().region({0, 1}, {3, 2}); }));
  EXPECT_TRUE(refuses("outside", [&] { tall.region({0, 0, 1}, {1, 1}); }));
  EXPECT_TRUE(refuses("cannot fill a CUDA array", [&] { fill_async(tall, 0, stream); }));
  EXPECT_TRUE(refuses("too large", [&] { Buffer<int>(context, SIZE_MAX); }));
  EXPECT_TRUE(refuses("too large", [&] { PitchedBuffer<int>(context, {1UL << 32, 1UL << 32}); }));
}

using Streams = OnFake;

TEST_F(Streams, RefuseMisuse) {
  const Stream other(Context::create(fake.device()));
  const Graph graph = Graph::capture(stream, [] {});
  EXPECT_TRUE(refuses("different CUDA contexts", [&] { Event(context).record(other); }));
  EXPECT_TRUE(refuses("different CUDA contexts", [&] { graph.launch(other); }));
  EXPECT_TRUE(refuses("default stream", [&] { Graph::capture(context, [] {}); }));
  EXPECT_TRUE(refuses("callback is empty", [&] { stream.call({}); }));
  EXPECT_TRUE(refuses("null", [&] { Context::borrow(fake.device(), nullptr); }));
  fake.attributes[static_cast<int>(detail::DeviceAttribute::memory_pools)] = 0;
  EXPECT_TRUE(refuses<Error>("no stream-ordered",
                             [&] { Buffer<int>::on_stream(Context::primary(fake.device()), 1); }));
}

TEST_F(Streams, ThatAreBusyAreNotAnError) {
  EXPECT_TRUE(stream.done());
  fake.fail_symbol = "cuStreamQuery";
  fake.failure = detail::Result::not_ready;
  EXPECT_FALSE(stream.done());
}

class Kernels : public OnFake {
 protected:
  void SetUp() override {
    GASO_NEED_NVRTC();
    module.emplace(Module::from_source(context, R"(
      extern "C" __global__ void set(int* p, int v) { *p = v; }
      struct Large { char bytes[5000]; };
      extern "C" __global__ void large(Large) {})"));
  }
  void launch(const Launch& shape) const {
    module->kernel("set").launch(shape, stream, nullptr, 1);
  }

  std::optional<Module> module;
};

TEST_F(Kernels, GetTheirShape) {
  launch(cover({100, 17, 3}, {32, 8, 2}, 64));
  EXPECT_EQ(fake.launch.grid, (Extent{4, 3, 2}));
  EXPECT_EQ(fake.launch.block, (Extent{32, 8, 2}));
  EXPECT_EQ(fake.launch.shared_bytes, 64U);
  EXPECT_EQ(fake.launch.stream, stream.native());
  launch(cover({0}, {32}));
  EXPECT_EQ(fake.count("cuLaunchKernel"), 1);
}

TEST_F(Kernels, LaunchEarlyOnlyWhereCardAndDriverCan) {
  for (const auto& [major, version, launches] :
       {std::tuple{8, 13000, 0}, {9, 12020, 0}, {9, 12030, 1}}) {
    fake.attributes[static_cast<int>(detail::DeviceAttribute::capability_major)] = major;
    fake.version = version;
    const Context other = Context::create(fake.device());
    const Kernel kernel = Module::load(other, compile(R"(extern "C" __global__ void idle() {})",
                                                      context.properties().architecture))
                              .kernel("idle");
    kernel.launching_early().launch(cover({100}, {32}), other);
    EXPECT_EQ(fake.launch.grid, (Extent{4}));
    EXPECT_EQ(fake.count("cuLaunchKernelEx"), launches);
  }
}

TEST_F(Kernels, LaunchWithoutAllocating) {
  const Kernel kernel = module->kernel("set");
  const std::array<std::byte, 12> packed{};
  fake.calls.reserve(fake.calls.size() + 100);
  const auto both = [&] {
    kernel.launch({}, stream, nullptr, 1);
    kernel.launch_packed({}, stream, packed);
  };
  EXPECT_EQ(test::count_allocations(both), 0);
  EXPECT_EQ(fake.count("cuLaunchKernel"), 2);
}

TEST_F(Kernels, RefuseWrongShapes) {
  EXPECT_TRUE(refuses("1 to 512 in all", [&] { launch({.block = {32, 17}}); }));
  EXPECT_TRUE(refuses("within 1024x1024x64", [&] { launch({.block = {1, 1, 65}}); }));
  EXPECT_TRUE(refuses("blocks of 0", [&] { launch({.block = {0}}); }));
  EXPECT_TRUE(refuses("grid of 1x65536", [&] { launch({.grid = {1, 65536}}); }));
  EXPECT_TRUE(refuses("grid of 4294967297", [&] { launch({.grid = {(1UL << 32) + 1}}); }));
  EXPECT_TRUE(refuses("leaves it 231424", [&] { launch({.shared_bytes = 231425}); }));
  EXPECT_TRUE(refuses("covers nothing", [&] { cover({4}, {0}); }));
  EXPECT_TRUE(refuses("1 to 1024", [&] { module->kernel("set").occupancy(0); }));
  EXPECT_TRUE(refuses("kernel 'set' and the stream", [&] {
    module->kernel("set").launch({}, Context::create(fake.device()), nullptr, 1);
  }));
  EXPECT_EQ(fake.count("cuLaunchKernel"), 0);
}

TEST_F(Kernels, RaiseTheSharedLimitOnce) {
  for (const std::size_t bytes : {47 * 1024, 47 * 1024 + 1, 231424})
    launch({.shared_bytes = bytes});
  EXPECT_EQ(fake.count("cuFuncSetAttribute"), 1);
}

TEST_F(Kernels, RefuseWrongArguments) {
  const Kernel own = module->kernel("set");
  EXPECT_EQ(fake.count("cuFuncGetParamInfo"), 0);
  const std::array<std::byte, 17> bytes{};
  for (const Kernel& kernel : {own, Kernel::borrow(context, own.native(), "set")}) {
    const auto packed = [&](int size) {
      kernel.launch_packed({}, stream, std::span(bytes).first(size));
    };
    EXPECT_TRUE(refuses("takes 2 arguments, not 1", [&] { kernel.launch({}, stream, nullptr); }));
    EXPECT_TRUE(refuses("argument 2 of kernel 'set' has 8 bytes and its parameter has 4",
                        [&] { kernel.launch({}, stream, nullptr, 1.0); }));
    EXPECT_TRUE(refuses("takes 12 bytes", [&] { packed(11); }));
    EXPECT_TRUE(refuses("takes 12 bytes", [&] { packed(17); }));
    packed(16);
    EXPECT_EQ(fake.launch.packed_bytes, 12U);
  }
}

TEST_F(Kernels, RefuseMoreArgumentsThanTheDeviceTakes) {
  fake.version = 12000;
  fake.table.function_parameter.raw = nullptr;
  const auto old = Context::primary(fake.device());
  const Kernel unknown = Kernel::borrow(old, module->kernel("large").native());
  EXPECT_TRUE(refuses("allows 4096", [&] { unknown.launch({}, old, std::array<char, 5000>{}); }));
  const auto large = Module::load(
      old, compile(R"(struct L { char c[5000]; }; extern "C" __global__ void f(L) {})", {9, 0}));
  EXPECT_TRUE(refuses("allows 4096", [&] { large.kernel("f"); }));
}

TEST_F(Kernels, AndVariablesThatAreMissingAreNamed) {
  EXPECT_TRUE(refuses("no kernel 'get', only large, set", [&] { module->kernel("get"); }));
  EXPECT_TRUE(refuses("no variable 'absent'", [&] { module->symbol<int>("absent"); }));
  EXPECT_TRUE(refuses("has 12 bytes", [&] { module->symbol<double>("table"); }));
  EXPECT_EQ(module->symbol<int>("table").size(), 3U);
  const auto adopted = Module::adopt(context, std::move(*module).release());
  EXPECT_TRUE(refuses("no kernel 'absent'; declare", [&] { adopted.kernel("absent"); }));
}

TEST_F(Kernels, FromBadCodeGiveTheLog) {
  fake.jit_errors = "line 1; fatal: no version";
  EXPECT_TRUE(refuses<CompileError>("line 1; fatal", [&] { Module::from_ptx(context, "?"); }));
  EXPECT_TRUE(refuses("not a cubin", [&] { Module::from_cubin(context, ".version 7.0"); }));
  EXPECT_TRUE(refuses("not a cubin", [&] { Module::from_cubin(context, ""); }));
}

using Textures = OnFake;

TEST_F(Textures, PassTheirSettingsOn) {
  const PitchedBuffer<Bytes> memory(context, {5, 3});
  const Texture texture(context, memory.view(),
                        {{Address::mirror, Address::border}, Filter::linear, Read::srgb, true});
  EXPECT_EQ(fake.texture.address, (std::array{2, 3, 1}));
  EXPECT_EQ(fake.texture.filter, 1);
  EXPECT_EQ(fake.texture.flags, detail::texture_srgb | detail::texture_normalized_coordinates);
  EXPECT_EQ(fake.resource.channels, 4U);
  EXPECT_EQ(fake.resource.pitch, 512U);

  const Texture row(Array<float>(context, {5}, {.dimensions = 1}), {.address = Address::border});
  EXPECT_EQ(fake.texture.address, (std::array{3, 1, 1}));

  const Buffer<std::int16_t> flat(context, 7);
  const Texture linear(context, flat.span());
  EXPECT_EQ(fake.texture.flags, detail::texture_read_as_integer);
  EXPECT_EQ(fake.resource.width, 14U);
}

TEST_F(Textures, RefuseWhatTheHardwareRefusesOrChanges) {
  const Array<Bytes> bytes(context, {4, 4});
  const Array<int> ints(context, {4, 4});
  const Array<Half> halves(context, {4, 4});
  EXPECT_TRUE(refuses("clamp, not wrap", [&] { Texture(bytes, {.address = Address::wrap}); }));
  EXPECT_TRUE(refuses("clamp, not mirror",
                      [&] { Texture(bytes, {.address = {Address::clamp, Address::mirror}}); }));
  EXPECT_TRUE(refuses("cannot filter u8x4", [&] { Texture(bytes, {.filter = Filter::linear}); }));
  EXPECT_TRUE(refuses("use float texels", [&] { Texture(ints, {.filter = Filter::linear}); }));
  EXPECT_TRUE(refuses("i32 as stored", [&] { Texture(ints, {.read = Read::normalized_float}); }));
  EXPECT_TRUE(refuses("f16 as stored", [&] { Texture(halves, {.read = Read::normalized_float}); }));
  EXPECT_TRUE(refuses("unsigned bytes only", [&] { Texture(halves, {.read = Read::srgb}); }));
  EXPECT_TRUE(refuses(".surface = true", [&] { Surface{bytes}; }));
  EXPECT_EQ(fake.count("cuTexObjectCreate"), 0);
}

TEST_F(Textures, RefuseWrongMemory) {
  Buffer<float> buffer(context, 64);
  float* data = buffer.data();
  const auto pitched = [&](const Pitched<float>& view) { Texture(context, view); };
  EXPECT_TRUE(refuses("multiple of 32 bytes", [&] { pitched({data, {5, 3}}); }));
  EXPECT_TRUE(refuses("at most 2097120", [&] { pitched({data, {5, 3}, 1 << 21}); }));
  EXPECT_TRUE(refuses("less than a row", [&] { pitched({data, {9, 3}, 32}); }));
  EXPECT_TRUE(refuses("multiple of 512", [&] { pitched({data + 8, {8, 3}}); }));
  EXPECT_TRUE(refuses("131072x65000", [&] { pitched({data, {8, 65001}}); }));
  EXPECT_TRUE(refuses("not 8x2x2", [&] { pitched({data, {8, 2, 2}}); }));
  EXPECT_TRUE(refuses("multiple of 512", [&] { Texture(context, buffer.span().subspan(1, 4)); }));
  EXPECT_TRUE(refuses("not 0", [&] { Texture(context, buffer.span().subspan(0, 0)); }));
}

TEST_F(Textures, ArraysRefuseWrongShapes) {
  using Three = std::array<float, 3>;
  EXPECT_TRUE(refuses("not 3", [&] { Array<Three>(context, {4}); }));
  EXPECT_TRUE(refuses("no texels", [&] { Array<int>(context, {4, 0}); }));
  EXPECT_TRUE(refuses("use 2 to 3", [&] { Array<int>(context, {4, 2}, {.dimensions = 1}); }));
  EXPECT_TRUE(refuses("16384x16384x16384", [&] { Array<int>(context, {16385, 1, 2}); }));
  EXPECT_TRUE(refuses("device's 32768", [&] { Array<int>(context, {32769}, {1, true}); }));
  const Array<int> array(context, {4, 4});
  EXPECT_TRUE(refuses("does not hold f32", [&] { ArrayRef<float>(context, array.native()); }));
  fake.objects.at(array.native()).array.flags = detail::array_layered;
  EXPECT_TRUE(refuses("layered", [&] { ArrayRef<int>(context, array.native()); }));
}

}  // namespace
}  // namespace gaso::cuda
