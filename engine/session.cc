#include "omlite/engine/session.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "omlite/engine/bindings.h"
#include "omlite/engine/check_monitor.h"
#include "omlite/engine/executor.h"
#include "omlite/engine/lookup.h"
#include "omlite/engine/message.h"
#include "omlite/engine/states.h"
#include "omlite/engine/workers.h"

namespace omlite {

using engine::kHasCheckMode;
using om::Region;

struct engine::SessionData {
  const om::Contents* contents = nullptr;
  om::Pages owned_memory;
  Sizes sizes;
  size_t state_version = 0;  ///< Of the sizes, at the last reset.
  Bindings bindings;
  Workers workers;
  Executor executor;
  std::optional<CheckMonitor> checker;
  size_t gear = 0;
  /// For each output sized by data, its checked shape from the last run, if `has_shapes`.
  HeapArray<std::array<int64_t, kMaxRank>> shapes;
  bool has_shapes = false;

  const om::LoadedPlan& plan() const { return contents->plans[gear]; }

  Result<size_t> Find(Region region, const TensorId& id, std::optional<DataType> dtype = {}) const {
    return FindTensor(region == Region::kState ? contents->states : PortsOf(plan(), region), region, id,
                      dtype);
  }

  std::span<const int64_t> ShapeOf(size_t output) const {
    const TensorInfo& info = sizes.infos(Region::kOutput)[output];
    return info.sized_by_data && has_shapes ? std::span(shapes[output]).first(info.shape.size()) : info.shape;
  }

  Status Bind(Region region, const TensorId& id, std::span<std::byte> bytes, std::optional<DataType> dtype) {
    OMLITE_ASSIGN(const size_t index, Find(region, id, dtype));
    return bindings.Bind(region, index, bytes);
  }

  States states() { return {*contents, sizes, bindings.Start(Region::kState)}; }

  void ResetState(bool is_zeros) {
    states().Reset(is_zeros);
    state_version = sizes.state_version();
  }

  Status Unbind(Region region, const TensorId& id) {
    OMLITE_ASSIGN(const size_t index, Find(region, id));
    bindings.Unbind(region, index);
    return Ok();
  }
};

namespace {

/// `given` cut to `needed`, or a null span if the caller gave none.
Result<std::span<std::byte>> CallerMemory(std::span<std::byte> given, size_t needed, const char* name,
                                          const om::Contents& contents) {
  if (given.data() == nullptr) return std::span<std::byte>();
  if (given.size() < needed)
    return Errorf(Code::kArenaTooSmall, "the %s has %zu bytes, but the model needs %zu", name, given.size(),
                  needed);
  if (reinterpret_cast<uintptr_t>(given.data()) % kAlignment != 0)
    return Errorf(Code::kInvalidArgument, "the %s does not start at a multiple of 64; declare it alignas(64)",
                  name);
  if (engine::Overlap(given.first(needed), contents.weights))
    return Errorf(Code::kInvalidArgument, "the %s overlaps the model's weights", name);
  return given.first(needed);
}

Status SetUpMemory(const Model& model, const SessionOptions& options, engine::SessionData& data) {
  const size_t arena_bytes = model.arena_bytes();
  const size_t worker_bytes = options.threads * model.worker_bytes();
  OMLITE_ASSIGN(auto arena, CallerMemory(options.arena, arena_bytes, "arena", model.contents()));
  OMLITE_ASSIGN(auto workers,
                CallerMemory(options.worker_memory, worker_bytes, "worker memory", model.contents()));
  if (engine::Overlap(arena, workers))
    return Errorf(Code::kInvalidArgument, "the arena overlaps the worker memory");

  // One block, so that both can share huge pages.
  const size_t own_worker_bytes = workers.data() == nullptr ? worker_bytes : 0;
  const size_t own_arena_bytes = arena.data() == nullptr ? arena_bytes : 0;
  const HeapArray<om::LoadedPlan>& plans = model.contents().plans;
  const bool is_open = std::any_of(plans.begin(), plans.end(),
                                   [](const om::LoadedPlan& plan) { return plan.sizes.size() > 0; });
  const size_t own_bytes = own_worker_bytes + own_arena_bytes;
  OMLITE_ASSIGN(data.owned_memory, is_open ? om::Pages::Reserve(own_bytes) : om::Pages::Allocate(own_bytes));
  if (workers.data() == nullptr) workers = data.owned_memory.bytes().first(worker_bytes);
  if (arena.data() == nullptr) arena = data.owned_memory.bytes().last(arena_bytes);

  OMLITE_ASSIGN(data.bindings, engine::Bindings::Create(model.contents(), data.sizes, arena, workers));
  return data.workers.Start(options.threads, workers.data(), model.worker_bytes());
}

Status CollectShapes(engine::SessionData& data) {
  const om::LoadedPorts& outputs = data.plan().outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorInfo& info = data.sizes.infos(Region::kOutput)[i];
    const om::LoadedPorts::Place& place = outputs.places[i];
    if (!info.sized_by_data) continue;
    const std::span shape = std::span(data.shapes[i]).first(info.shape.size());
    if (place.shape_offset) {
      std::memcpy(shape.data(), data.bindings.Start(Region::kArena) + *place.shape_offset,
                  shape.size_bytes());
    } else {
      for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = data.sizes.values()[place.sizes[axis]];
    }
    const auto within = [](int64_t size, int64_t bound) { return size >= 0 && size <= bound; };
    if (!std::equal(shape.begin(), shape.end(), info.shape.begin(), within)) {
      return Errorf(Code::kOutOfRange, "%s",
                    engine::Message()
                        .AddTensor("output", info)
                        .Add(" at most, but the run made it ")
                        .AddShape(shape)
                        .text());
    }
  }
  data.has_shapes = true;
  return Ok();
}

}  // namespace

[[gnu::cold]] Result<Session> Session::Create(const Model& model, const SessionOptions& options) {
  if (options.threads < 1 || options.threads > kMaxThreads)
    return Errorf(Code::kInvalidArgument, "a session takes 1 to %d threads, not %d", kMaxThreads,
                  options.threads);
  if (options.check && !kHasCheckMode)
    return Errorf(Code::kUnsupported,
                  "this runtime was built without check mode; add check_mode to OMLITE_TRIM_TO");
  if (options.check && options.monitor != nullptr)
    return Errorf(Code::kInvalidArgument, "a session in check mode cannot be monitored too");
  OMLITE_ASSIGN(const simd::Target target, simd::SelectTarget(options.simd_target));
  std::unique_ptr<engine::SessionData> data(new (std::nothrow) engine::SessionData);
  if (!data) return Errorf(Code::kOutOfMemory, "out of memory for a session");
  data->contents = &model.contents();
  data->gear = engine::LargestGear(model.contents());
  OMLITE_ASSIGN(data->sizes, engine::Sizes::Create(model.contents()));
  data->sizes.Select(data->plan());
  OMLITE_TRY(SetUpMemory(model, options, *data));
  engine::TaskMonitor* monitor = kHasCheckMode && options.check ? &data->checker.emplace() : options.monitor;
  OMLITE_ASSIGN(data->executor, engine::Executor::Create(model.contents(), target, data->workers, monitor));
  OMLITE_ASSIGN(data->shapes, decltype(data->shapes)::Create(model.outputs().size()));
  data->executor.SetSeed(options.seed);
  // Its own memory starts as zeros, and writing them again would make a large state resident.
  data->ResetState(options.arena.data() == nullptr);
  return Session(std::move(data));
}

Session::Session(std::unique_ptr<engine::SessionData> data) : data_(std::move(data)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

Status Session::Run(const RunOptions& options) {
  data_->has_shapes = false;
  OMLITE_TRY(data_->sizes.BeginRun());
  if (kHasCheckMode && data_->checker) OMLITE_TRY(data_->checker->BeginRun(data_->bindings));
  OMLITE_TRY(data_->executor.Run(data_->sizes, data_->bindings, options));
  if (kHasCheckMode && data_->checker) OMLITE_TRY(data_->checker->EndRun());
  OMLITE_TRY(CollectShapes(*data_));
  data_->sizes.EndRun();
  return Ok();
}

Result<std::span<std::byte>> Session::InputBytes(TensorId id, std::optional<DataType> dtype) {
  OMLITE_ASSIGN(const size_t index, data_->Find(Region::kInput, id, dtype));
  if (data_->bindings.bound(Region::kInput, index)) {
    return Errorf(Code::kInvalidArgument,
                  "input %s is bound to the caller's buffer; fill that, or call UnbindInput",
                  engine::Message().AddName(inputs()[index].name).text());
  }
  return std::span(data_->bindings.Start(Region::kInput, index), inputs()[index].bytes);
}

Result<std::span<const std::byte>> Session::OutputBytes(TensorId id, std::optional<DataType> dtype) const {
  OMLITE_ASSIGN(const size_t index, data_->Find(Region::kOutput, id, dtype));
  OMLITE_TRY(data_->bindings.CheckPort(Region::kOutput, index));
  const size_t bytes = Product(data_->ShapeOf(index)) * SizeOf(outputs()[index].dtype);
  return std::span<const std::byte>(data_->bindings.Start(Region::kOutput, index), bytes);
}

Result<std::span<const int64_t>> Session::OutputShape(TensorId id) const {
  OMLITE_ASSIGN(const size_t index, data_->Find(Region::kOutput, id));
  return data_->ShapeOf(index);
}

Status Session::BindInputBytes(TensorId id, std::span<const std::byte> bytes, std::optional<DataType> dtype) {
  // The reader has checked that no task writes to an input.
  return data_->Bind(Region::kInput, id, {const_cast<std::byte*>(bytes.data()), bytes.size()}, dtype);
}

Status Session::BindOutputBytes(TensorId id, std::span<std::byte> bytes, std::optional<DataType> dtype) {
  return data_->Bind(Region::kOutput, id, bytes, dtype);
}

Status Session::UnbindInput(TensorId id) { return data_->Unbind(Region::kInput, id); }
Status Session::UnbindOutput(TensorId id) { return data_->Unbind(Region::kOutput, id); }

Status Session::SetInputShapes(std::span<const ShapeRequest> shapes) {
  OMLITE_ASSIGN(const size_t found, engine::FindGear(*data_->contents, shapes, gear()));
  // A plan with open inputs is the only one, so no failure follows a change of gear.
  OMLITE_TRY(SetGear(found));
  const size_t version = data_->sizes.version();
  OMLITE_TRY(data_->sizes.Request(shapes));
  if (data_->sizes.version() != version) data_->has_shapes = false;
  if (data_->sizes.state_version() == data_->state_version) return Ok();
  ResetState();
  return data_->sizes.Request({});  // The outputs' shapes may follow the states' length.
}

Status Session::SetGear(size_t gear) {
  const size_t count = data_->contents->plans.size();
  if (gear >= count)
    return Errorf(Code::kInvalidArgument, "the model has no gear %zu; it has %zu", gear, count);
  if (gear != data_->gear) data_->has_shapes = false;
  data_->gear = gear;
  data_->sizes.Select(data_->plan());
  return Ok();
}

size_t Session::gear() const { return data_->gear; }
std::span<const TensorInfo> Session::inputs() const { return data_->sizes.infos(Region::kInput); }
std::span<const TensorInfo> Session::outputs() const { return data_->sizes.infos(Region::kOutput); }

std::span<const TensorInfo> Session::states() const { return data_->sizes.infos(Region::kState); }

void Session::ResetState() { data_->ResetState(false); }

Result<std::span<std::byte>> Session::StateBytes(TensorId id, std::optional<DataType> dtype) {
  OMLITE_ASSIGN(const size_t index, data_->Find(Region::kState, id, dtype));
  return data_->states().Elements(index);
}

int64_t Session::state_length() const { return data_->plan().growth.empty() ? 0 : data_->sizes.lengths()[0]; }

int64_t Session::state_capacity() const {
  return data_->plan().growth.empty() ? 0 : data_->plan().growth[0].capacity;
}

Status Session::TruncateState(int64_t length) { return data_->states().Truncate(length); }
size_t Session::saved_state_bytes() const { return data_->states().SavedBytes(); }
Status Session::SaveState(std::span<std::byte> saved) const { return data_->states().Save(saved); }
Status Session::RestoreState(std::span<const std::byte> saved) { return data_->states().Restore(saved); }

void Session::SetSeed(uint64_t seed) { data_->executor.SetSeed(seed); }

const char* Session::simd_target() const { return data_->executor.target().name; }

}  // namespace omlite
