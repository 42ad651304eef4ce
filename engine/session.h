#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "omlite/base/data_type.h"
#include "omlite/base/export.h"
#include "omlite/base/result.h"
#include "omlite/base/run_options.h"
#include "omlite/engine/model.h"

namespace omlite {

namespace engine {
struct SessionData;
class TaskMonitor;
}  // namespace engine

inline constexpr int kMaxThreads = 256;
/// A thread with this much stack can call Session::Run() on any model, if the runtime is optimized.
inline constexpr size_t kRunStackBytes = size_t{256} << 10;

struct SessionOptions {
  /// The thread that calls Run() counts as one. Results are the same bits for any number.
  int threads = 1;
  /// At least Model::arena_bytes(), at a multiple of 64; it must outlive the session. Without it, the session
  /// allocates its own. Sessions that never run at once may share an arena, if their models have no state;
  /// a run of one then overwrites the other's unbound inputs and outputs.
  std::span<std::byte> arena;
  /// Likewise for `threads * Model::worker_bytes()`. It keeps nothing between runs.
  std::span<std::byte> worker_memory;
  /// "avx512", "avx2", "neon" or "scalar". By default, what the environment variable OMLITE_SIMD names, or
  /// else the best that the CPU has.
  const char* simd_target = nullptr;
  /// Check mode: Run() also proves that no order of the pipes and blocks could change the result, and fails
  /// with kIllegalProgram and an ORDER_ diagnostic if one could. It is then slower, uses one thread, and
  /// allocates.
  bool check = false;
  /// For omlite's own tools; not a stable interface. It must outlive the session.
  engine::TaskMonitor* monitor = nullptr;
  /// For a model that draws random numbers; see Session::SetSeed.
  uint64_t seed = 0;
};

/// Names an input, output or state in a call: by its position or by its name.
struct TensorId {
  TensorId(std::integral auto position) : index(static_cast<size_t>(position)) {}
  template <typename Text>
    requires std::is_convertible_v<const Text&, std::string_view>
  TensorId(const Text& text) : name(text) {}

  std::optional<size_t> index;
  std::string_view name;
};

struct ShapeRequest {
  TensorId input;
  std::span<const int64_t> shape;
};

/// One model's working memory, state and threads. It serves one thread at a time. In a forked child it runs
/// on the calling thread alone. Only Create() allocates, apart from an error message of 496 bytes or more
/// outside Run(). A call that fails changes nothing, except for Run(). A session that was moved from may only
/// be assigned or destroyed.
class OMLITE_API Session {
 public:
  /// `model` must outlive the session. It starts with its state reset, in the gear with the largest inputs,
  /// and with each open dimension at its greatest. Fails with kArenaTooSmall, kInvalidArgument, kUnsupported
  /// or kOutOfMemory.
  static Result<Session> Create(const Model& model, const SessionOptions& options = {});
  static Result<Session> Create(Model&& model, const SessionOptions& options = {}) = delete;

  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Computes the outputs. It allocates nothing, leaves the inputs and the floating-point mode as they were,
  /// and leaves no thread spinning. An error names the ONNX nodes at fault; the session stays usable, but
  /// the outputs are unspecified, and so is a state that runs overwrite. One that they only add to is as it
  /// was. If the states have no room for what the run adds, it fails with kOutOfRange before it changes
  /// anything.
  Status Run() { return Run({}); }
  /// The same, unless `options` end it early, which is a failure like any other.
  Status Run(const RunOptions& options);

  /// An input's elements in the arena, for the caller to fill. They keep their values from run to run. The
  /// span is valid until the gear or a shape changes. Fails if T is not the element type, or if the input is
  /// bound.
  template <typename T>
  Result<std::span<T>> Input(TensorId id) {
    return As<T>(InputBytes(id, DataTypeOf<T>()));
  }
  /// An output's elements after a run, wherever they are. The next run overwrites them.
  template <typename T>
  Result<std::span<const T>> Output(TensorId id) const {
    return As<const T>(OutputBytes(id, DataTypeOf<T>()));
  }
  /// An output's shape for the present inputs. An axis that data sizes is at its bound until a run with them
  /// has succeeded.
  Result<std::span<const int64_t>> OutputShape(TensorId id) const;

  /// Makes runs read an input from `elements`, a contiguous range such as a vector or span, with no copy. It
  /// must have the input's type and present size, lie outside the session's memory, and stay
  /// alive while it is bound and the session runs.
  template <typename Range>
  Status BindInput(TensorId id, Range&& elements) {
    const std::span view(std::forward<Range>(elements));
    static_assert(std::is_lvalue_reference_v<Range> || std::is_trivially_destructible_v<Range>,
                  "a temporary container would not outlive the call");
    return BindInputBytes(id, std::as_bytes(view), DataTypeOf<typename decltype(view)::value_type>());
  }
  /// Likewise makes runs write an output to `elements`, which may be longer than needed. Run() fails if they
  /// overlap another bound buffer, so that two buffers can change places between runs.
  template <typename Range>
  Status BindOutput(TensorId id, Range&& elements) {
    const std::span view(std::forward<Range>(elements));
    return BindOutputBytes(id, std::as_writable_bytes(view),
                           DataTypeOf<typename decltype(view)::value_type>());
  }
  /// Returns an input or output to its place in the arena.
  Status UnbindInput(TensorId id);
  Status UnbindOutput(TensorId id);

  /// The same for any element type, which is checked only if `dtype` is given. Bytes must be aligned for it.
  Result<std::span<std::byte>> InputBytes(TensorId id, std::optional<DataType> dtype = {});
  Result<std::span<const std::byte>> OutputBytes(TensorId id, std::optional<DataType> dtype = {}) const;
  Status BindInputBytes(TensorId id, std::span<const std::byte> bytes, std::optional<DataType> dtype = {});
  Status BindOutputBytes(TensorId id, std::span<std::byte> bytes, std::optional<DataType> dtype = {});

  /// Gives the named inputs these shapes: any within the ranges that the model was converted for, or those of
  /// a gear. The error says what there is, and which flag would allow more. A dimension that several inputs
  /// share changes in all of them. If several gears
  /// fit, it keeps the current one or takes the first. Fill unbound inputs afterwards. Bound buffers stay
  /// bound, and Run() fails if one is too short, or if the shapes do not suit one another. If they change a
  /// state's shape, all are reset. It allocates nothing.
  Status SetInputShapes(std::span<const ShapeRequest> shapes);
  /// The same for one input: `SetInputShape("image", {4, 3, 224, 224})`.
  Status SetInputShape(TensorId id, std::initializer_list<int64_t> shape) {
    const ShapeRequest request{id, {shape.begin(), shape.size()}};
    return SetInputShapes({&request, 1});
  }
  /// The same by the gear's number.
  Status SetGear(size_t gear);
  size_t gear() const;
  /// At their present shapes.
  std::span<const TensorInfo> inputs() const;
  std::span<const TensorInfo> outputs() const;
  std::span<const TensorInfo> states() const;

  /// Gives every state its first value, as at the start of a new stream.
  void ResetState();
  /// A state's elements, to read or to set between runs. The span is valid as long as the session. Fails for
  /// a state that grows.
  template <typename T>
  Result<std::span<T>> State(TensorId id) {
    return As<T>(StateBytes(id, DataTypeOf<T>()));
  }
  Result<std::span<std::byte>> StateBytes(TensorId id, std::optional<DataType> dtype = {});

  /// The positions that growing states, such as a decoder's cache, hold and have room for. 0 if none grows.
  int64_t state_length() const;
  int64_t state_capacity() const;
  /// Forgets the positions from `length` on. Unless that is 0, which resets, it fails with kUnsupported if
  /// runs overwrite a part of the state.
  Status TruncateState(int64_t length);
  /// Copies all states to or from the caller's memory: for each, its present shape as int64_t and then its
  /// elements, with no padding. SaveState takes exactly saved_state_bytes(). Any session of the model can
  /// restore them, if the axes that do not grow have the same sizes there.
  size_t saved_state_bytes() const;
  Status SaveState(std::span<std::byte> saved) const;
  Status RestoreState(std::span<const std::byte> saved);

  /// Restarts the random numbers. A run's draws depend only on the seed and on how many runs have begun since
  /// it was set, so successive runs differ, and setting the same seed again repeats them.
  void SetSeed(uint64_t seed);

  /// The instruction set that it runs on. The text is static.
  const char* simd_target() const;

 private:
  explicit Session(std::unique_ptr<engine::SessionData> data);

  template <typename T, typename Byte>
  static Result<std::span<T>> As(const Result<std::span<Byte>>& bytes) {
    if (!bytes) return bytes.status();
    return std::span(reinterpret_cast<T*>(bytes->data()), bytes->size() / sizeof(T));
  }

  std::unique_ptr<engine::SessionData> data_;
};

}  // namespace omlite
