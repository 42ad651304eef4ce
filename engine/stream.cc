#include "omlite/engine/stream.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>

#include "omlite/engine/origin.h"

namespace omlite {
namespace {

/// A mutex with a condition. Unlike the standard ones, it cannot throw.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  class Lock {
   public:
    explicit Lock(Monitor& monitor) : monitor_(monitor) { pthread_mutex_lock(&monitor_.mutex_); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { pthread_mutex_unlock(&monitor_.mutex_); }

    void Wait() { pthread_cond_wait(&monitor_.changed_, &monitor_.mutex_); }
    /// False once the deadline has passed.
    bool WaitUntil(const timespec& deadline) {
      return pthread_cond_clockwait(&monitor_.changed_, &monitor_.mutex_, CLOCK_MONOTONIC, &deadline) == 0;
    }
    void NotifyAll() { pthread_cond_broadcast(&monitor_.changed_); }

   private:
    Monitor& monitor_;
  };

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
};

timespec DeadlineAfter(std::chrono::milliseconds limit) {
  constexpr int64_t kBillion = 1'000'000'000;
  constexpr int64_t kLongestMilliseconds = 1000 * kBillion;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t nanoseconds =
      now.tv_nsec + (std::clamp<int64_t>(limit.count(), 0, kLongestMilliseconds) * 1'000'000);
  return {now.tv_sec + (nanoseconds / kBillion), nanoseconds % kBillion};
}

template <typename Condition>
bool WaitWithin(Monitor::Lock& lock, std::chrono::milliseconds limit, const Condition& holds) {
  const timespec deadline = DeadlineAfter(limit);
  for (bool in_time = limit.count() > 0; in_time && !holds();) in_time = lock.WaitUntil(deadline);
  return holds();
}

Status LostInFork() {
  return Errorf(Code::kUnsupported,
                "the stream was created before a fork, and its thread stayed in the parent; create another");
}

}  // namespace

struct engine::EventData {
  std::atomic<size_t> owners = 1;
  Origin origin;
  Monitor monitor;
  bool reached = false;  ///< The members below do not change after it is set.
  std::chrono::steady_clock::time_point time;
  Status failure;

  void Release() {
    if (owners.fetch_sub(1) == 1) delete this;
  }
};

struct engine::StreamData {
  Origin origin;
  Monitor monitor;
  StreamWork* first = nullptr;
  StreamWork* last = nullptr;
  uint64_t queued = 0;
  uint64_t done = 0;
  Status failure;
  bool stopping = false;
  std::optional<pthread_t> thread;

  ~StreamData() {
    if (!thread || origin.is_inherited()) return;
    {
      Monitor::Lock lock(monitor);
      stopping = true;
      lock.NotifyAll();
    }
    pthread_join(*thread, nullptr);
  }

  /// Null when the stream ends.
  StreamWork* Take() {
    Monitor::Lock lock(monitor);
    while (first == nullptr && !stopping) lock.Wait();
    return first == nullptr ? nullptr : std::exchange(first, first->next);
  }

  void Serve() {
    while (StreamWork* work = Take()) {
      Status status = work->Run();
      delete work;
      Monitor::Lock lock(monitor);
      if (failure.ok()) failure = std::move(status);
      ++done;
      lock.NotifyAll();
    }
  }

  Status PendingFailure() {
    const Monitor::Lock lock(monitor);
    return failure;
  }
};

Event::Event(const Event& other) : data_(other.data_) { ++data_->owners; }

Event& Event::operator=(const Event& other) {
  Event copy(other);
  std::swap(data_, copy.data_);
  return *this;
}

Event::~Event() { data_->Release(); }

Status Event::Wait() const {
  if (data_->origin.is_inherited()) return data_->reached ? data_->failure : LostInFork();
  Monitor::Lock lock(data_->monitor);
  while (!data_->reached) lock.Wait();
  return data_->failure;
}

bool Event::WaitFor(std::chrono::milliseconds limit) const {
  if (data_->origin.is_inherited()) return data_->reached;
  Monitor::Lock lock(data_->monitor);
  return WaitWithin(lock, limit, [&] { return data_->reached; });
}

Result<double> Event::MillisecondsSince(const Event& start) const {
  if (!WaitFor({}) || !start.WaitFor({}))
    return Errorf(Code::kInvalidArgument, "an event has not been reached yet; wait for both first");
  return std::chrono::duration<double, std::milli>(data_->time - start.data_->time).count();
}

Result<Stream> Stream::Create() {
  std::unique_ptr<engine::StreamData> data(new (std::nothrow) engine::StreamData);
  if (!data) return Errorf(Code::kOutOfMemory, "out of memory for a stream");
  const auto serve = [](void* stream) -> void* {
    static_cast<engine::StreamData*>(stream)->Serve();
    return nullptr;
  };
  pthread_t thread{};
  if (const int error = pthread_create(&thread, nullptr, serve, data.get()); error != 0)
    return Errorf(Code::kOutOfMemory, "cannot start a stream's thread: %s", std::strerror(error));
  data->thread = thread;
  return Stream(std::move(data));
}

Stream::Stream(std::unique_ptr<engine::StreamData> data) : data_(std::move(data)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

Status Stream::Push(engine::StreamWork* work) {
  if (work == nullptr) return Errorf(Code::kOutOfMemory, "out of memory for a stream's work");
  if (data_->origin.is_inherited()) {
    delete work;
    return LostInFork();
  }
  Monitor::Lock lock(data_->monitor);
  (data_->first == nullptr ? data_->first : data_->last->next) = work;
  data_->last = work;
  ++data_->queued;
  lock.NotifyAll();
  return Ok();
}

Status Stream::Run(Session& session, const RunOptions& options) {
  return Enqueue([&session, options] { return session.Run(options); });
}

Result<Event> Stream::Record() {
  auto* data = new (std::nothrow) engine::EventData;
  if (data == nullptr) return Errorf(Code::kOutOfMemory, "out of memory for an event");
  Event event(data);
  OMLITE_TRY(Enqueue([event, stream = data_.get()] {
    Status failure = stream->PendingFailure();
    Monitor::Lock lock(event.data_->monitor);
    event.data_->failure = std::move(failure);
    event.data_->time = std::chrono::steady_clock::now();
    event.data_->reached = true;
    lock.NotifyAll();
    return Ok();
  }));
  return event;
}

Status Stream::Wait(const Event& event) {
  return Enqueue([event] { return event.Wait(); });
}

Status Stream::Synchronize() {
  if (data_->origin.is_inherited()) return LostInFork();
  if (IsCurrentThread())
    return Errorf(Code::kInvalidArgument, "a stream's own work cannot wait for the stream");
  Monitor::Lock lock(data_->monitor);
  for (const uint64_t wanted = data_->queued; data_->done < wanted;) lock.Wait();
  return std::exchange(data_->failure, Ok());
}

bool Stream::WaitFor(std::chrono::milliseconds limit) const {
  if (data_->origin.is_inherited()) return data_->done == data_->queued;
  Monitor::Lock lock(data_->monitor);
  const uint64_t wanted = data_->queued;
  return WaitWithin(lock, limit, [&] { return data_->done >= wanted; });
}

bool Stream::IsCurrentThread() const {
  return pthread_equal(pthread_self(), *data_->thread) != 0 && !data_->origin.is_inherited();
}

}  // namespace omlite
