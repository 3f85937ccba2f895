// Lifetimes and failures, on the fake driver, which also checks contexts and leaks.
#include <set>
#include <thread>

#include "common.hpp"
#include "copy_checks.hpp"
#include "cuda/capture.hpp"
#include "fake_driver.hpp"

namespace gaso::cuda {
namespace {

using detail::Result;

template <class... T>
constexpr bool move_only =
    ((std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T> &&
      !std::is_copy_constructible_v<T> && !std::is_copy_assignable_v<T>) &&
     ...);
static_assert(move_only<Stream, Event, Graph, Buffer<int>, PinnedBuffer<int>, PitchedBuffer<int>,
                        Array<int>, Texture, Surface, Module, GlTexture, GlBuffer>);

const std::string& cubin() {
  static const std::string bytes =
      compile(R"(extern "C" __global__ void set(int* p, int v) { *p = v; })", {9, 0}).cubin;
  return bytes;
}

struct OneOfEach {
  explicit OneOfEach(const Context& context)
      : stream(context),
        event(context),
        buffer(context, 4),
        ordered(Buffer<int>::on_stream(stream, 4)),
        pinned(context, 4),
        pitched(context, {2, 2}),
        array(context, {2, 2}, {.surface = true}),
        texture(array),
        surface(array),
        module(Module::from_cubin(context, cubin())),
        kernel(module.kernel("set")),
        graph(Graph::capture(stream, [&] { stream.call([] {}); })) {}

  Stream stream;
  Event event;
  Buffer<int> buffer;
  Buffer<int> ordered;
  PinnedBuffer<int> pinned;
  PitchedBuffer<int> pitched;
  Array<int> array;
  Texture texture;
  Surface surface;
  Module module;
  Kernel kernel;
  Graph graph;
};

class Lifetime : public testing::Test {
 protected:
  void SetUp() override { GASO_NEED_NVRTC(); }
  FakeDriver fake;
};

TEST_F(Lifetime, ObjectsOutliveTheirContextsHandle) {
  std::optional<OneOfEach> objects(Context::create(fake.device()));
  EXPECT_EQ(fake.alive("context"), 1);
  objects->kernel.launch({}, objects->stream, objects->buffer, 1);
  objects.reset();
  EXPECT_TRUE(fake.objects.empty());
}

TEST_F(Lifetime, ObjectsDieOnAnyThread) {
  std::optional<OneOfEach> objects(Context::primary(fake.device()));
  std::thread([&] {
    objects.reset();
    EXPECT_EQ(FakeDriver::current(), nullptr);
  }).join();
  EXPECT_TRUE(fake.objects.empty());
}

TEST_F(Lifetime, TheCallersContextStaysCurrent) {
  const auto callers = Context::create(fake.device());
  const ScopedContext current(callers);
  for (const auto make : {Context::primary, Context::create}) {
    std::optional<OneOfEach> objects(make(fake.device()));
    objects->kernel.launch({}, objects->stream, objects->buffer, 1);
    EXPECT_EQ(FakeDriver::current(), callers.native());
    objects.reset();
    EXPECT_EQ(FakeDriver::current(), callers.native());
    EXPECT_EQ(fake.objects.size(), 1U);
  }
}

TEST_F(Lifetime, ObjectsDieQuietlyAfterTheDriverHasShutDown) {
  std::optional<OneOfEach> objects(Context::primary(fake.device()));
  fake.shut_down();
  EXPECT_TRUE(refuses<DriverError>("has shut down", [&] { objects->stream.synchronize(); }));
  objects.reset();
  for (const auto [destructor, data] : fake.graph_objects) destructor(data);
}

TEST_F(Lifetime, DestructorsIgnoreFailures) {
  for (std::size_t call = 0, calls = 1; call < calls; ++call) {
    std::optional<OneOfEach> objects(Context::primary(fake.device()));
    const Context context = objects->stream.context();
    const ScopedContext current(context);
    const std::size_t before = fake.calls.size();
    fake.fail_at = before + call;
    objects.reset();
    calls = fake.calls.size() - before;
    fake.fail_at.reset();
    // Only the handle whose destruction failed may be left.
    EXPECT_LE(
        std::erase_if(fake.objects, [](auto& entry) { return entry.second.kind != "context"; }),
        1U);
    for (const auto [destructor, data] : std::exchange(fake.graph_objects, {})) destructor(data);
  }
}

TEST_F(Lifetime, ThePrimaryContextIsShared) {
  const auto first = Context::primary(fake.device());
  EXPECT_EQ(Context::primary(fake.device()).native(), first.native());
  EXPECT_EQ(fake.primary_shares, 1);
  EXPECT_NE(Context::create(fake.device()).native(), first.native());
}

TEST_F(Lifetime, AScopedContextPushesOnlyWhenItMust) {
  const auto outer = Context::primary(fake.device());
  const auto inner = Context::create(fake.device());
  const ScopedContext first(outer);
  {
    const ScopedContext again(outer);
    EXPECT_EQ(fake.count("cuCtxPushCurrent_v2"), 1);
    const ScopedContext other(inner);
    EXPECT_EQ(FakeDriver::current(), inner.native());
  }
  EXPECT_EQ(FakeDriver::current(), outer.native());
}

TEST_F(Lifetime, DependentsKeepWhatTheyNeedAlive) {
  const auto context = Context::primary(fake.device());
  const Kernel kernel = Module::from_cubin(context, cubin()).kernel("set");
  const Texture texture(Array<float>(context, {2, 2}));
  const Surface surface(Array<float>(context, {2, 2}, {.surface = true}));
  const auto buffer = Buffer<int>::on_stream(Stream(context), 1);
  EXPECT_EQ(fake.alive("module"), 1);
  EXPECT_EQ(fake.alive("array"), 2);
  EXPECT_EQ(fake.alive("stream"), 1);
}

TEST_F(Lifetime, MovingLeavesOneOwner) {
  const auto context = Context::primary(fake.device());
  std::array buffers{Buffer<int>(context, 4), Buffer<int>(context, 8)};
  buffers[0] = std::move(buffers[1]);
  EXPECT_EQ(fake.alive("memory"), 1);
  EXPECT_EQ(buffers[0].size(), 8U);
  EXPECT_EQ(buffers[1].size(), 0U);

  const auto from = std::make_unique<OneOfEach>(context);
  const OneOfEach to = std::move(*from);
  EXPECT_TRUE(refuses("moved from", [&] { from->stream.synchronize(); }));
  EXPECT_TRUE(refuses("moved from", [&] { from->event.record(to.stream); }));
  EXPECT_TRUE(refuses("moved from", [&] { to.stream.wait(from->event); }));
  EXPECT_TRUE(refuses("moved from", [&] { from->graph.launch(to.stream); }));
  EXPECT_TRUE(refuses("moved from", [&] { from->module.kernel("set"); }));
  EXPECT_TRUE(refuses("moved from", [&] { from->kernel.launch({}, to.stream); }));
  EXPECT_TRUE(refuses("moved from", [&] { Texture{from->array}; }));
}

TEST_F(Lifetime, NativeHandlesGoOutAndComeBack) {
  const auto context = Context::primary(fake.device());
  OneOfEach all(context);
  const std::size_t alive = fake.objects.size();
  all.stream = Stream::adopt(context, std::move(all.stream).release());
  all.event = Event::adopt(context, std::move(all.event).release());
  all.buffer = Buffer<int>::adopt(context, std::move(all.buffer).release(), 4);
  all.pinned = PinnedBuffer<int>::adopt(context, std::move(all.pinned).release(), 4);
  all.array = Array<int>::adopt(context, std::move(all.array).release());
  all.texture = Texture::adopt(context, std::move(all.texture).release());
  all.surface = Surface::adopt(context, std::move(all.surface).release());
  all.module = Module::adopt(context, std::move(all.module).release());
  all.graph = Graph::adopt(context, std::move(all.graph).release());
  EXPECT_EQ(fake.objects.size(), alive);
  EXPECT_EQ(all.array.extent(), (Extent{2, 2}));

  StreamRef(context, all.stream.native()).synchronize();
  EventRef(context, all.event.native()).record(all.stream);
  Kernel::borrow(context, all.kernel.native()).launch({}, all.stream, all.buffer, 1);
  Context::borrow(fake.device(), context.native()).synchronize();
  EXPECT_EQ(ArrayRef<int>(context, all.array.native()).options().dimensions, 2);
  EXPECT_EQ(fake.objects.size(), alive);
  // It is freed on the stream, so it goes first.
  all.ordered = Buffer<int>(context, 0);
}

TEST_F(Lifetime, ACallbackLivesUntilItsLastCall) {
  const Stream stream(Context::primary(fake.device()));
  const auto calls = std::make_shared<int>(0);
  stream.call([calls] { ++*calls; });
  EXPECT_EQ(calls.use_count(), 1);
  {
    const Graph graph = Graph::capture(stream, [&] { stream.call([calls] { ++*calls; }); });
    graph.launch(stream);
    graph.launch(stream);
  }
  EXPECT_EQ(*calls, 3);
  EXPECT_EQ(calls.use_count(), 1);
}

TEST_F(Lifetime, OfAGraphCanBeWatchedFromInsideItsCapture) {
  const Stream stream(Context::primary(fake.device()));
  EXPECT_FALSE(detail::is_capturing(stream));
  std::weak_ptr<void> lifetime = detail::lifetime_of_graph(stream);
  EXPECT_TRUE(lifetime.expired());
  std::optional graph = Graph::capture(stream, [&] {
    const detail::RelaxedCapture relaxed(fake.device());
    EXPECT_TRUE(detail::is_capturing(stream));
    lifetime = detail::lifetime_of_graph(stream);
  });
  EXPECT_EQ(fake.count("cuThreadExchangeStreamCaptureMode"), 2);
  EXPECT_FALSE(lifetime.expired());
  graph.reset();
  EXPECT_TRUE(lifetime.expired());
}

TEST_F(Lifetime, AnExceptionEndsACapture) {
  const Stream stream(Context::primary(fake.device()));
  EXPECT_TRUE(refuses<Error>("mine", [&] { Graph::capture(stream, [] { throw Error("mine"); }); }));
  EXPECT_EQ(fake.capturing, nullptr);
}

void use_everything(const FakeDriver& fake) {
  detail::start_driver(fake.table);
  Context::create(fake.device()).synchronize();
  const auto context = Context::primary(fake.device());
  OneOfEach all(context);
  context.free_memory();
  copy(all.pinned, all.buffer, all.stream);
  copy(all.pitched, all.array, all.stream);
  check_fills(all.stream);
  all.kernel.launch({.shared_bytes = 100'000}, all.stream, all.buffer, 1);
  all.kernel.launching_early().launch({}, all.stream, all.buffer, 1);
  all.kernel.occupancy(32);
  Kernel::borrow(context, all.kernel.native());
  Module::from_ptx(context, "").symbol<int>("table");
  time_milliseconds(all.stream, [&] { all.graph.launch(all.stream); });
  all.stream.wait(all.event);
  all.stream.call([] {});
  all.stream.done();
  all.event.done();
  GlTexture(context, 1).map<std::array<std::uint8_t, 4>>(all.stream);
  GlBuffer(context, 1).map<int>(all.stream);
}

// Destructors make these calls too, and have no one to tell. The last answers "none" by failing.
bool may_fail_silently(std::string_view symbol) {
  return std::ranges::any_of(
      std::array{"Destroy", "Free", "Release", "Unload", "Current", "CaptureMode", "cuGetError",
                 "Unregister", "Unmap", "cuGLGetDevices"},
      [&](const char* word) { return symbol.find(word) != std::string_view::npos; });
}

std::vector<std::string_view> calls_of_everything() {
  FakeDriver fake;
  fake.jit_cubin = cubin();
  use_everything(fake);
  return fake.calls;
}

TEST(Failure, OfAnyCallIsReportedAndLeaksNothing) {
  GASO_NEED_NVRTC();
  const std::vector<std::string_view> calls = calls_of_everything();
  std::set<std::string_view> failed;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (may_fail_silently(calls[i])) continue;
    SCOPED_TRACE(calls[i]);
    FakeDriver fake;
    fake.jit_cubin = cubin();
    fake.fail_at = i;
    const std::string name(calls[i].substr(0, calls[i].find('_')));
    EXPECT_TRUE(refuses<DriverError>(name + " failed", [&] { use_everything(fake); }));
    failed.insert(calls[i]);
  }
#define GASO_CHECK_COVERED(member, symbol, ...) \
  EXPECT_TRUE(failed.contains(#symbol) || may_fail_silently(#symbol)) << #symbol;
  GASO_CUDA_CALLS(GASO_CHECK_COVERED)
#undef GASO_CHECK_COVERED
}

TEST(Failure, ToMakeAContextCurrentIsReported) {
  FakeDriver fake;
  const auto context = Context::primary(fake.device());
  fake.failure = Result::context_is_destroyed;
  for (const char* symbol : {"cuCtxGetCurrent", "cuCtxPushCurrent_v2"}) {
    fake.fail_symbol = symbol;
    EXPECT_TRUE(refuses<DriverError>("cudaDeviceReset", [&] { context.synchronize(); }));
  }
}

TEST(Failure, CarriesTheCallTheNameAndAHint) {
  FakeDriver fake;
  const auto context = Context::primary(fake.device());
  fake.fail_symbol = "cuMemAlloc_v2";
  fake.failure = Result::out_of_memory;
  try {
    const Buffer<int> buffer(context, 100);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const DriverError& error) {
    EXPECT_EQ(error.call(), "cuMemAlloc");
    EXPECT_EQ(error.code(), 2);
    EXPECT_EQ(error.name(), "CUDA_ERROR_OUT_OF_MEMORY");
    EXPECT_THAT(error.hint(), testing::StartsWith("400 bytes were asked for; free some memory"));
    EXPECT_EQ(error.what(), "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY: " + error.hint());
  }
  fake.failure = static_cast<Result>(12345);
  EXPECT_TRUE(refuses<DriverError>("CUDA error 12345", [&] { Buffer<int>(context, 1); }));
}

TEST(Failure, ToStartSaysWhatIsMissing) {
  FakeDriver fake;
  const auto start = [&] { detail::start_driver(fake.table); };
  EXPECT_TRUE(
      refuses<Error>("no CUDA device 1: the driver sees 1", [&] { Device(fake.table, 1); }));
  EXPECT_TRUE(refuses<Error>("no CUDA device -1", [&] { Device(fake.table, -1); }));
  fake.devices = 0;
  EXPECT_TRUE(refuses<Error>("sees no GPU", start));
  fake.version = 11080;
  EXPECT_TRUE(refuses<Error>("too old: it supports CUDA 11.8", start));
  fake.fail_symbol = "cuInit";
  fake.failure = Result::stub_library;
  EXPECT_TRUE(refuses<Error>("the toolkit's stub", start));

  detail::Driver table;
  EXPECT_TRUE(refuses<Error>("not found", [&] { bind_driver(table, "libgaso-absent.so"); }));
  EXPECT_TRUE(refuses<Error>("has no cuInit", [&] { bind_driver(table, "libm.so.6"); }));
}

}  // namespace
}  // namespace gaso::cuda
