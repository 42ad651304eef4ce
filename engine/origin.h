#pragma once

#include <unistd.h>

namespace omlite::engine {

/// The process that made an object. A forked child has a copy of the object, but none of its threads, and its
/// locks and conditions may wait for those for ever.
class Origin {
 public:
  bool is_inherited() const { return getpid() != process_; }

 private:
  pid_t process_ = getpid();
};

}  // namespace omlite::engine
