// Callbacks: a stream posts each when its turn comes, and the application's own thread runs it.

#include <pthread.h>

#include <algorithm>
#include <cinttypes>
#include <condition_variable>
#include <list>

#include "omlite/ascend/acl/streams.h"

namespace omlite::acl {
namespace {

struct Callback {
  enum class State : uint8_t { kDue, kRunning, kOver };

  aclrtCallback function = nullptr;
  void* data = nullptr;
  bool blocks = false;
  uint32_t stream = 0;
  uint64_t thread = 0;
  State state = State::kDue;
};

struct CallbackBoard {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<uint32_t, uint64_t> subscribers;  ///< By stream.
  std::list<std::shared_ptr<Callback>> due;

  bool Serves(uint64_t thread) const {
    return std::ranges::any_of(subscribers, [&](const auto& entry) { return entry.second == thread; });
  }
  bool Serves(uint64_t thread, uint32_t stream) const {
    return subscribers.contains(stream) && subscribers.at(stream) == thread;
  }
  auto FirstFor(uint64_t thread) {
    return std::ranges::find_if(due, [&](const auto& callback) { return callback->thread == thread; });
  }
};

/// Runs on the stream's thread.
void PostCallback(const std::shared_ptr<Callback>& callback) {
  const std::chrono::seconds limit = CurrentSettings()->time_limit;
  auto& board = Global<CallbackBoard>();
  std::unique_lock lock(board.mutex);
  if (!board.Serves(callback->thread, callback->stream)) return;
  board.due.push_back(callback);
  board.changed.notify_all();
  if (!callback->blocks) return;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (
      !board.changed.wait_for(lock, kAbortPause, [&] { return callback->state != Callback::State::kDue; })) {
    if (!*AbortFlag() && std::chrono::steady_clock::now() < deadline) continue;
    board.due.remove(callback);
    CheckNotAborted();
    Fail(ACL_ERROR_RT_REPORT_TIMEOUT,
         "the subscribed thread did not take the callback in %d s (OMLITE_ACL_TIMEOUT); it must loop on "
         "aclrtProcessReport",
         static_cast<int>(limit.count()));
  }
  board.changed.wait(lock, [&] { return callback->state == Callback::State::kOver; });
}

std::shared_ptr<Callback> TakeCallback(int32_t timeout) {
  const auto limit = TimeoutOf(timeout);
  const uint64_t thread = pthread_self();
  auto& board = Global<CallbackBoard>();
  std::unique_lock lock(board.mutex);
  const auto has_one = [&] { return board.FirstFor(thread) != board.due.end(); };
  // The thread usually starts polling just before it is subscribed. The pause keeps it from spinning.
  board.changed.wait_for(lock, std::chrono::milliseconds(10),
                         [&] { return has_one() || board.Serves(thread); });
  const auto settled = [&] { return has_one() || !board.Serves(thread); };
  if (!limit) {
    board.changed.wait(lock, settled);
  } else if (!board.changed.wait_for(lock, *limit, settled)) {
    Fail(ACL_ERROR_RT_REPORT_TIMEOUT, "no callback came in %d ms", timeout);
  }
  if (!has_one()) Fail(ACL_ERROR_RT_PARAM_INVALID, "this thread serves no stream; call aclrtSubscribeReport");
  const auto first = board.FirstFor(thread);
  std::shared_ptr<Callback> callback = *first;
  board.due.erase(first);
  callback->state = Callback::State::kRunning;
  return callback;
}

/// Lets the stream go on however the callback ends.
class RunningCallback {
 public:
  explicit RunningCallback(Callback& callback)
      : callback_(callback),
        outer_(std::exchange(StreamHeldByThisThread(), callback.blocks ? callback.stream : 0)) {}
  RunningCallback(const RunningCallback&) = delete;
  RunningCallback& operator=(const RunningCallback&) = delete;
  ~RunningCallback() {
    StreamHeldByThisThread() = outer_;
    auto& board = Global<CallbackBoard>();
    const std::lock_guard lock(board.mutex);
    callback_.state = Callback::State::kOver;
    board.changed.notify_all();
  }

 private:
  Callback& callback_;
  uint32_t outer_;
};

}  // namespace

void Unsubscribe(uint32_t stream) {
  auto& board = Global<CallbackBoard>();
  const std::lock_guard lock(board.mutex);
  board.subscribers.erase(stream);
  board.changed.notify_all();
}

void ForgetCallbacks() {
  auto& board = Global<CallbackBoard>();
  const std::lock_guard lock(board.mutex);
  board.subscribers.clear();
  board.due.clear();
  board.changed.notify_all();
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtSubscribeReport(uint64_t thread, aclrtStream handle) {
  return Guard(__func__, [&] {
    const uint32_t stream = DeviceStream::Of(handle)->id;
    auto& board = Global<CallbackBoard>();
    const std::lock_guard lock(board.mutex);
    if (!board.subscribers.emplace(stream, thread).second)
      Fail(ACL_ERROR_RT_PARAM_INVALID,
           "the stream has a subscriber already; call aclrtUnSubscribeReport first");
    board.changed.notify_all();
  });
}

aclError aclrtUnSubscribeReport(uint64_t thread, aclrtStream handle) {
  return Guard(__func__, [&] {
    const uint32_t stream = DeviceStream::Of(handle)->id;
    auto& board = Global<CallbackBoard>();
    const std::lock_guard lock(board.mutex);
    if (!board.Serves(thread, stream))
      Fail(ACL_ERROR_RT_PARAM_INVALID, "thread %" PRIu64 " is not subscribed to the stream", thread);
    board.subscribers.erase(stream);
    for (const auto& callback : board.due)
      if (callback->stream == stream) callback->state = Callback::State::kOver;
    board.due.remove_if([&](const auto& callback) { return callback->stream == stream; });
    board.changed.notify_all();
  });
}

aclError aclrtLaunchCallback(aclrtCallback function, void* data, aclrtCallbackBlockType type,
                             aclrtStream handle) {
  return Guard(__func__, [&] {
    NotNull(function, "fn");
    const auto stream = DeviceStream::InCurrentContext(handle);
    auto& board = Global<CallbackBoard>();
    const std::lock_guard lock(board.mutex);
    if (!board.subscribers.contains(stream->id))
      Fail(ACL_ERROR_RT_PARAM_INVALID, "no thread would run the callback; call aclrtSubscribeReport first");
    const auto callback = std::make_shared<Callback>(Callback{function, data, type != ACL_CALLBACK_NO_BLOCK,
                                                              stream->id, board.subscribers.at(stream->id)});
    stream->Enqueue("aclrtLaunchCallback", [callback] { PostCallback(callback); });
  });
}

aclError aclrtProcessReport(int32_t timeout) {
  return Guard(__func__, [&] {
    const std::shared_ptr<Callback> callback = TakeCallback(timeout);
    const RunningCallback running(*callback);
    callback->function(callback->data);
  });
}

}  // extern "C"
