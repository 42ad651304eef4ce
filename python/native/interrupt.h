#pragma once

#include <atomic>
#include <csignal>

namespace omlite::python {

/// While it lives, Ctrl-C sets a flag, and still reaches Python. It does so only where Python would answer
/// with KeyboardInterrupt: on the main thread, and under the default handler. Make it with the GIL held.
class InterruptWatch {
 public:
  /// Before the first one is made.
  static void Prepare();

  explicit InterruptWatch(std::atomic<bool>& flag);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  /// Clears the flag if Ctrl-C was what set it.
  ~InterruptWatch();

 private:
  bool is_watching_ = false;
};

}  // namespace omlite::python
