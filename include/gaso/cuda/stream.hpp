#pragma once

#include <functional>

#include "gaso/cuda/context.hpp"

namespace gaso::cuda {

class EventRef;

// A stream that someone else owns. One copied from a Stream keeps that stream alive.
class StreamRef : public detail::Handle<CUstream_st> {
 public:
  // Null is the context's default stream, so a Context can stand wherever a stream is wanted.
  StreamRef(const Context& context, CUstream_st* native = nullptr)
      : Handle(context, detail::borrowed(native)) {}

  void synchronize() const;
  // Whether all work queued so far has finished.
  bool done() const;
  // Later work on this stream waits for the event's last record. The host does not.
  void wait(const EventRef& event) const;
  // Calls `callback` on a thread of the driver's, after earlier work and before later work; in a
  // graph, at each replay. It must not throw, call CUDA, or own an object of this library.
  void call(std::function<void()> callback) const;

 protected:
  using Handle::Handle;
};

struct StreamOptions {
  // Lower numbers run first. The driver clamps it to the device's range, which ends at 0.
  int priority = 0;
  // Whether its work and the default stream's wait for each other, as with cudaStreamCreate.
  bool ordered_with_default = false;
};

class Stream : public StreamRef, detail::MoveOnly {
 public:
  explicit Stream(const Context& context, const StreamOptions& options = {});
  static Stream adopt(const Context& context, CUstream_st* native);
  using Handle::release;

 private:
  Stream(const Context& context, std::shared_ptr<CUstream_st> native);
};

// An event that someone else owns.
class EventRef : public detail::Handle<CUevent_st> {
 public:
  EventRef(const Context& context, CUevent_st* native)
      : Handle(context, detail::borrowed(native)) {}

  // Marks the work queued on `stream` so far.
  void record(const StreamRef& stream) const;
  void synchronize() const;
  bool done() const;
  // Waits for both events, which must have been recorded with timing.
  float milliseconds_since(const EventRef& start) const;

 protected:
  using Handle::Handle;
};

struct EventOptions {
  // Without it an event is cheaper to record and to wait for.
  bool timing = true;
  // Whether synchronize() sleeps rather than spins.
  bool sleep = false;
};

class Event : public EventRef, detail::MoveOnly {
 public:
  explicit Event(const Context& context, const EventOptions& options = {});
  static Event adopt(const Context& context, CUevent_st* native);
  using Handle::release;

 private:
  Event(const Context& context, std::shared_ptr<CUevent_st> native);
};

// The time that the GPU takes over what `enqueue` puts on `stream`. Waits for it.
float time_milliseconds(const StreamRef& stream, const std::function<void()>& enqueue);

// Work recorded once and replayed with one call. What it uses must outlive its replays.
class Graph : public detail::Handle<CUgraphExec_st>, detail::MoveOnly {
 public:
  // Records, without running it, what `enqueue` puts on `stream` and on streams that wait for it.
  // If `enqueue` throws, the stream is left usable.
  static Graph capture(const StreamRef& stream, const std::function<void()>& enqueue);
  static Graph adopt(const Context& context, CUgraphExec_st* native);
  using Handle::release;

  void launch(const StreamRef& stream) const;

 private:
  using Handle::Handle;
};

}  // namespace gaso::cuda
