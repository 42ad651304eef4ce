#include "omlite/tools/run/states.h"

#include <algorithm>

namespace omlite::tools {

Result<std::vector<Tensor>> CopyStates(const Session& session) {
  std::vector<std::byte> saved(session.saved_state_bytes());
  OMLITE_TRY(session.SaveState(saved));
  std::vector<Tensor> states;
  const std::byte* from = saved.data();
  for (const TensorInfo& info : session.states()) {
    Tensor& state = states.emplace_back(TensorType{info.dtype, {info.shape.begin(), info.shape.end()}});
    std::copy_n(from + info.shape.size_bytes(), info.bytes, state.mutable_bytes().begin());
    from += info.shape.size_bytes() + info.bytes;
  }
  return states;
}

Status SetStates(Session& session, const std::vector<Tensor>& states) {
  std::vector<std::byte> saved;
  for (const Tensor& state : states) {
    for (const auto part : {std::as_bytes(std::span(state.shape())), state.bytes()})
      saved.insert(saved.end(), part.begin(), part.end());
  }
  return session.RestoreState(saved);
}

Rewinder::Rewinder(Session& session) : session_(session), length_(session.state_length()) {
  if (session.state_capacity() == 0) return;
  saved_.resize(session.saved_state_bytes());
  OMLITE_ASSERT(session.SaveState(saved_).ok());
}

Status Rewinder::Rewind() {
  // Cutting back copies nothing, so it leaves the CPU's caches as a real step finds them.
  return saved_.empty() || session_.TruncateState(length_) ? Ok() : session_.RestoreState(saved_);
}

}  // namespace omlite::tools
