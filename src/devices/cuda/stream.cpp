#include "gaso/cuda/stream.hpp"

#include <tuple>

#include "base/error.hpp"
#include "cuda/capture.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda {
namespace {

using detail::Driver;
using detail::In;
using detail::Result;
using Callback = std::function<void()>;

template <class Native>
bool is_done(const detail::Call<Native*>& query, Native* native) {
  const Result result = query.raw(native);
  if (result == Result::not_ready) return false;
  query.check(result);
  return true;
}

CUstream_st* create_stream(const Context& context, const StreamOptions& options) {
  CUstream_st* stream = nullptr;
  const unsigned flags = options.ordered_with_default ? 0 : detail::stream_non_blocking;
  In(context)->stream_create(&stream, flags, options.priority);
  return stream;
}

CUevent_st* create_event(const Context& context, const EventOptions& options) {
  CUevent_st* event = nullptr;
  In(context)->event_create(&event, (options.timing ? 0 : detail::event_disable_timing) |
                                        (options.sleep ? detail::event_blocking_sync : 0));
  return event;
}

// An exception cannot cross the driver's frames, so it ends the process, as in a std::thread.
void run(void* callback) noexcept { (*static_cast<Callback*>(callback))(); }

void discard(void* callback) noexcept {
  std::default_delete<Callback>()(static_cast<Callback*>(callback));
}

void run_once(void* callback) noexcept {
  run(callback);
  discard(callback);
}

// A graph may run a callback any number of times, so the graph must own it.
Callback* give_to_graph(const Driver& driver, CUgraph_st* graph, std::unique_ptr<Callback> owned) {
  CUuserObject_st* object = nullptr;
  driver.user_object_create(&object, owned.get(), discard, 1,
                            detail::user_object_no_destructor_sync);
  Callback* callback = owned.release();
  const Result result = driver.graph_retain.raw(graph, object, 1, detail::graph_user_object_move);
  if (result != Result::success) driver.user_object_release.raw(object, 1);
  driver.graph_retain.check(result);
  return callback;
}

std::shared_ptr<CUgraph_st> record_graph(const StreamRef& stream, const Callback& enqueue) {
  const In driver(stream.context());
  // In the default mode, a buffer freed by any other thread would break the capture.
  driver->capture_begin(stream.native(), detail::capture_thread_local);
  CUgraph_st* graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (driver->capture_end.raw(stream.native(), &graph) == Result::success) {
      driver->graph_destroy.raw(graph);
    }
    throw;
  }
  driver->capture_end(stream.native(), &graph);
  return own(stream.context(), graph, &Driver::graph_destroy);
}

// Null unless the stream is being captured.
CUgraph_st* graph_of(const StreamRef& stream) {
  auto status = detail::CaptureStatus::none;
  CUgraph_st* graph = nullptr;
  In(stream.context())->capture_info(stream.native(), &status, nullptr, &graph, nullptr, nullptr);
  return status == detail::CaptureStatus::active ? graph : nullptr;
}

}  // namespace

bool detail::is_capturing(const StreamRef& stream) { return graph_of(stream) != nullptr; }

std::weak_ptr<void> detail::lifetime_of_graph(const StreamRef& stream) {
  const auto token = std::make_shared<char>();
  if (CUgraph_st* graph = graph_of(stream)) {
    give_to_graph(*In(stream.context()), graph, std::make_unique<Callback>([token] {}));
  }
  return token;
}

detail::RelaxedCapture::RelaxedCapture(const Device& device)
    : driver_(device.driver()), other_mode_(capture_relaxed) {
  driver_.capture_mode(&other_mode_);
}

detail::RelaxedCapture::~RelaxedCapture() { driver_.capture_mode.raw(&other_mode_); }

void StreamRef::synchronize() const { In(context())->stream_synchronize(native()); }

bool StreamRef::done() const { return is_done(In(context())->stream_query, native()); }

void StreamRef::wait(const EventRef& event) const {
  if (event.native() == nullptr) detail::used_after_move();
  In(context())->stream_wait(native(), event.native(), 0);
}

void StreamRef::call(std::function<void()> callback) const {
  if (!callback) fail<UsageError>("a stream's callback is empty; pass a function");
  auto owned = std::make_unique<Callback>(std::move(callback));
  const In driver(context());
  if (CUgraph_st* graph = graph_of(*this)) {
    driver->stream_call(native(), run, give_to_graph(*driver, graph, std::move(owned)));
  } else {
    driver->stream_call(native(), run_once, owned.get());
    std::ignore = owned.release();
  }
}

Stream::Stream(const Context& context, const StreamOptions& options)
    : Stream(adopt(context, create_stream(context, options))) {}

Stream::Stream(const Context& context, std::shared_ptr<CUstream_st> native)
    : StreamRef(context, std::move(native)) {}

Stream Stream::adopt(const Context& context, CUstream_st* native) {
  return {context, own(context, native, &Driver::stream_destroy)};
}

void EventRef::record(const StreamRef& stream) const {
  detail::check_same_context(context(), stream.context(), "the event");
  In(context())->event_record(native(), stream.native());
}

void EventRef::synchronize() const { In(context())->event_synchronize(native()); }

bool EventRef::done() const { return is_done(In(context())->event_query, native()); }

float EventRef::milliseconds_since(const EventRef& start) const {
  start.synchronize();
  synchronize();
  float milliseconds = 0;
  In(context())->event_elapsed(&milliseconds, start.native(), native());
  return milliseconds;
}

Event::Event(const Context& context, const EventOptions& options)
    : Event(adopt(context, create_event(context, options))) {}

Event::Event(const Context& context, std::shared_ptr<CUevent_st> native)
    : EventRef(context, std::move(native)) {}

Event Event::adopt(const Context& context, CUevent_st* native) {
  return {context, own(context, native, &Driver::event_destroy)};
}

float time_milliseconds(const StreamRef& stream, const std::function<void()>& enqueue) {
  const Event start(stream.context());
  const Event stop(stream.context());
  start.record(stream);
  enqueue();
  stop.record(stream);
  return stop.milliseconds_since(start);
}

Graph Graph::capture(const StreamRef& stream, const std::function<void()>& enqueue) {
  const Context& context = stream.context();
  if (stream.native() == nullptr) {
    fail<UsageError>("the default stream cannot be captured; make a Stream for the graph");
  }
  const std::shared_ptr<CUgraph_st> graph = record_graph(stream, enqueue);
  CUgraphExec_st* executable = nullptr;
  In(context)->graph_instantiate(&executable, graph.get(), 0);
  return adopt(context, executable);
}

Graph Graph::adopt(const Context& context, CUgraphExec_st* native) {
  return {context, own(context, native, &Driver::graph_exec_destroy)};
}

void Graph::launch(const StreamRef& stream) const {
  detail::check_same_context(context(), stream.context(), "the graph");
  In(context())->graph_launch(native(), stream.native());
}

}  // namespace gaso::cuda
