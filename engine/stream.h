#pragma once

#include <chrono>
#include <memory>
#include <new>
#include <utility>

#include "omlite/base/export.h"
#include "omlite/base/result.h"
#include "omlite/engine/session.h"

namespace omlite {

namespace engine {
struct EventData;
struct StreamData;

/// An entry of a stream's queue.
struct StreamWork {
  virtual ~StreamWork() = default;
  virtual Status Run() = 0;

  StreamWork* next = nullptr;
};
}  // namespace engine

/// A point in a stream, from Stream::Record(). Copies stand for the same point, may be used on any thread,
/// and may outlive the stream.
class OMLITE_API Event {
 public:
  Event(const Event& other);
  Event& operator=(const Event& other);
  ~Event();

  /// Waits until the work before it is done. Returns the failure that the stream then had yet to report.
  Status Wait() const;
  /// Whether that work is done within `limit`, which may be 0.
  bool WaitFor(std::chrono::milliseconds limit) const;
  /// The time between the two points. Fails unless both have been reached.
  Result<double> MillisecondsSince(const Event& start) const;

 private:
  friend class Stream;
  explicit Event(engine::EventData* data) : data_(data) {}

  engine::EventData* data_;
};

/// A thread that does queued work in order, while the caller and other streams go on. Any thread may queue
/// and synchronize. Queuing allocates, and can fail with kOutOfMemory. Work goes on after a failure. A
/// stream that was moved from may only be assigned or destroyed.
///
/// A forked child does not inherit the thread. There, queuing and Synchronize() fail with kUnsupported, as
/// does waiting for an event that was not reached before the fork. WaitFor() returns at once, and destroying
/// the stream abandons its work.
class OMLITE_API Stream {
 public:
  static Result<Stream> Create();

  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  /// Finishes the queued work first, so that work must not destroy its own stream.
  ~Stream();

  /// Queues `function`, which takes nothing, returns a Status and does not throw.
  template <typename Function>
  Status Enqueue(Function function) {
    struct Work final : engine::StreamWork {
      explicit Work(Function&& given) : call(std::move(given)) {}
      Status Run() override { return call(); }
      Function call;
    };
    return Push(new (std::nothrow) Work(std::move(function)));
  }
  /// Queues a run. Until it is done, only this stream's work may touch the session and its bound buffers.
  Status Run(Session& session, const RunOptions& options = {});
  /// Marks the end of the work queued so far.
  Result<Event> Record();
  /// Makes later work wait for `event`, which may be another stream's. Its failure becomes this stream's too.
  Status Wait(const Event& event);

  /// Waits for the work queued so far, and returns the first failure since the last call. Fails at once if
  /// the stream's own work calls it.
  Status Synchronize();
  /// Whether the work queued so far is done within `limit`, which may be 0. It reports no failure.
  bool WaitFor(std::chrono::milliseconds limit) const;
  /// Whether the caller is work of this stream.
  bool IsCurrentThread() const;

 private:
  explicit Stream(std::unique_ptr<engine::StreamData> data);
  /// Takes ownership. Null means that there was no memory.
  Status Push(engine::StreamWork* work);

  std::unique_ptr<engine::StreamData> data_;
};

}  // namespace omlite
