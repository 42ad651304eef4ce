#pragma once

// A session's states as tensors, whether or not they grow.

#include <vector>

#include "omlite/base/tensor.h"
#include "omlite/engine/session.h"

namespace omlite::tools {

Result<std::vector<Tensor>> CopyStates(const Session& session);
/// Takes one for each state, of its element type and rank. A failure changes nothing.
Status SetStates(Session& session, const std::vector<Tensor>& states);

/// Lets runs be repeated at one length of the growing states. It borrows the session.
class Rewinder {
 public:
  explicit Rewinder(Session& session);

  /// Returns growing states to what they were at the start.
  Status Rewind();

 private:
  Session& session_;
  int64_t length_;
  std::vector<std::byte> saved_;
};

}  // namespace omlite::tools
