#pragma once

#include <pthread.h>

#include <algorithm>
#include <climits>

#include <omlite/runtime.h>

namespace omlite::test {

/// Runs the session on a thread with no more stack than the runtime asks for. The process dies if that is too
/// little.
inline Status RunOnLeastStack(Session& session) {
#if defined(NDEBUG) && !defined(OMLITE_SANITIZE)
  constexpr size_t kBytes = kRunStackBytes;
#else  // The figure is for an optimized runtime.
  constexpr size_t kBytes = 16 * kRunStackBytes;
#endif
  struct Job {
    Session& session;
    Status status;
  } job{session};
  const auto run = [](void* given) -> void* {
    static_cast<Job*>(given)->status = static_cast<Job*>(given)->session.Run();
    return nullptr;
  };
  pthread_attr_t settings;
  pthread_attr_init(&settings);
  pthread_t thread{};
  // The guard is so wide that no frame can step over it.
  const bool started =
      pthread_attr_setstacksize(&settings, std::max<size_t>(kBytes, PTHREAD_STACK_MIN)) == 0 &&
      pthread_attr_setguardsize(&settings, 1 << 20) == 0 &&
      pthread_create(&thread, &settings, run, &job) == 0;
  pthread_attr_destroy(&settings);
  if (!started) return {Code::kInternal, "cannot start a thread"};
  pthread_join(thread, nullptr);
  return job.status;
}

}  // namespace omlite::test
