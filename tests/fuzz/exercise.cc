#include "omlite/tests/fuzz/exercise.h"

#include <algorithm>
#include <cstring>

#include "omlite/backend/aicore/plain/plain.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/engine/session.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/models/checksum.h"
#include "omlite/models/header.h"
#include "omlite/tests/support/dice.h"

namespace omlite::fuzz {
namespace {

constexpr size_t kMostArenaBytes = 1 << 19;
constexpr size_t kMostWorkerBytes = 1 << 22;
constexpr int64_t kMostFileBytes = 1 << 22;
constexpr int64_t kMostTileElements = 1 << 17;

Status TooLarge() { return {Code::kLimitExceeded, "it is too large for a fuzzer to run"}; }

/// Copies of operands, each in a heap block of its exact size.
class Copies {
 public:
  std::byte* Add(const std::byte* data, int64_t bytes) {
    std::byte* copy = blocks_.emplace_back(new std::byte[bytes]).get();
    std::copy_n(data, bytes, copy);
    return copy;
  }

 private:
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

/// A sanitizer cannot see an access that strays from one operand into the next, since they share the arena or
/// a local buffer. So before each instruction and AI CPU task, this does the same work on copies.
class Isolator final : public engine::TaskMonitor, aicore::Observer {
 public:
  Status OnTask(const engine::DueTask& due) override {
    if (due.launch == nullptr) {
      Rehearse(*due.task.kernel, due.fitted.call);
      return due.Execute();
    }
    target_ = due.launch->target;
    for (int64_t block = 0; block < due.fitted.blocks; ++block)
      OMLITE_TRY(aicore::RunBlock(*due.launch, block, due.local_memory(), this));
    return Ok();
  }

 private:
  static void Rehearse(const aicpu::Kernel& kernel, const aicpu::Call& call) {
    Copies copies;
    const auto isolate = [&](std::span<const aicpu::TensorView> given) {
      std::vector<aicpu::TensorView> views(given.begin(), given.end());
      for (aicpu::TensorView& view : views)
        view.data = copies.Add(view.data, view.count() * SizeOf(view.dtype));
      return views;
    };
    static_cast<void>(kernel.run({isolate(call.inputs), isolate(call.outputs), call.ints, call.floats}));
  }

  Status OnIssue(const aicore::Issue& issue) override {
    const isa::Instruction& instruction = *issue.instruction;
    if (instruction.tiles.empty() || instruction.opcode == isa::Opcode::kLoad) return Ok();
    Copies copies;
    simd::Operands operands = issue.operands;
    for (size_t index = 0; index < instruction.tiles.size(); ++index) {
      simd::Tile& tile = operands.tiles[index];
      const int64_t elements = tile.rows * tile.cols;
      if (elements == 0 && index == 0) return Ok();
      if (std::max({elements, tile.rows, tile.cols}) > kMostTileElements) return TooLarge();
      if (instruction.tiles[index].space >= isa::Space::kGlobal)
        tile.data = copies.Add(tile.data, elements == 0 ? 0 : aicore::Extent(tile) * SizeOf(tile.dtype));
    }
    if (aicore::plain::Executes(instruction.opcode, operands, *target_)) {
      static_cast<void>(aicore::plain::Execute(instruction.opcode, operands, *target_));
    } else {
      target_->functions[static_cast<size_t>(instruction.opcode)](operands);
    }
    return Ok();
  }

  const simd::Target* target_ = nullptr;
};

Status RunOnSamples(Session& session, const RunOptions& limits) {
  for (size_t index = 0; index < session.inputs().size(); ++index) {
    const TensorInfo& info = session.inputs()[index];
    OMLITE_ASSIGN(const auto bytes, session.InputBytes(index));
    std::ranges::copy(SampleOf({info.dtype, {info.shape.begin(), info.shape.end()}}).bytes(), bytes.begin());
  }
  OMLITE_TRY(session.Run(limits));
  for (size_t index = 0; index < session.outputs().size(); ++index) {
    OMLITE_ASSIGN(const auto bytes, session.OutputBytes(index));
    Copies().Add(bytes.data(), std::ssize(bytes));
  }
  return Ok();
}

/// Gives each open axis its least size if `dice` is null.
Status ChooseShapes(const om::LoadedPlan& plan, Session& session, test::Dice* dice) {
  Ints chosen;
  for (const DimensionInfo& range : plan.sizes.dimensions())
    chosen.push_back(range.low +
                     (dice == nullptr ? 0 : dice->Below(std::min(range.high - range.low, kMaxBytes) + 1)));
  for (size_t index = 0; index < plan.inputs.size(); ++index) {
    const om::SizeEntries entries = plan.inputs.places[index].sizes;
    Ints shape(plan.inputs.infos[index].shape.begin(), plan.inputs.infos[index].shape.end());
    for (size_t axis = 0; axis < entries.size(); ++axis) {
      if (plan.sizes.IsInputVariable(entries[axis])) shape[axis] = chosen[entries[axis]];
    }
    const ShapeRequest request{index, shape};
    OMLITE_TRY(session.SetInputShapes({&request, 1}));
  }
  return Ok();
}

/// A guard may fail at some sizes and not at others, so it goes on after that, and gives a graver error
/// first.
Status RunGears(const Model& model, const SessionOptions& options, Patience patience) {
  constexpr int kShapeTrials = 3;
  OMLITE_ASSIGN(Session session, Session::Create(model, options));
  const RunOptions limits{.deadline = RunOptions::Clock::now() + patience};
  test::Dice dice(
      om::Checksum(model.contents().description.bytes().data(), model.contents().description.bytes().size()));
  Status verdict;
  for (size_t gear = 0; gear < model.gear_count(); ++gear) {
    OMLITE_TRY(session.SetGear(gear));
    const om::LoadedPlan& plan = model.contents().plans[gear];
    const bool is_open = plan.sizes.input_variables > 0;
    for (int trial = 0; trial <= (is_open ? kShapeTrials : 0); ++trial) {
      if (trial > 0) OMLITE_TRY(ChooseShapes(plan, session, trial == 1 ? nullptr : &dice));
      Status status = RunOnSamples(session, limits);
      if (!status && status.code() != Code::kOutOfRange) return status;
      if (verdict) verdict = std::move(status);
    }
  }
  return verdict;
}

/// One of this CPU's, chosen by the model so that a finding repeats.
const char* TargetFor(const Model& model) {
  size_t count = 1;
  while (simd::AvailableTarget(count) != nullptr) ++count;
  return simd::AvailableTarget(model.contents().file_bytes / kAlignment % count);
}

bool IsOwnFault(const Status& status) {
  constexpr Code kCodes[] = {Code::kInternal, Code::kIllegalProgram, Code::kDamagedFile};
  return std::ranges::count(kCodes, status.code()) > 0;
}

Status LoadAndExercise(const CompiledModel& compiled, Patience patience) {
  if (compiled.summary().file_bytes > kMostFileBytes) return TooLarge();
  OMLITE_ASSIGN(const auto file, compiled.Bytes());
  OMLITE_ASSIGN(const Model model, Model::FromCopy(file));
  return Exercise(model, patience);
}

}  // namespace

Tensor SampleOf(const TensorType& type) {
  constexpr double kValues[] = {1, 0, 1.5, 2, 0.25, -0.5, 1};
  Tensor tensor(type);
  const aicpu::TensorView view{type.dtype, type.shape, tensor.mutable_bytes().data()};
  for (int64_t first = 0, count = type.count(); first < count; first += std::ssize(kValues))
    aicpu::Store(view, {first, std::min(std::ssize(kValues), count - first)}, kValues);
  return tensor;
}

Result<Model> LoadResealed(std::string_view file) {
  om::Header header;
  if (file.size() < sizeof header) return Model::FromCopy(BytesOf(file));
  std::memcpy(&header, file.data(), sizeof header);
  const std::string_view rest = file.substr(sizeof header);
  header.description_bytes = std::min(header.description_bytes, rest.size() / kAlignment * kAlignment);
  header.weight_bytes = rest.size() - header.description_bytes;
  header.description_checksum = om::Checksum(rest.data(), header.description_bytes);
  header.weight_checksum = om::Checksum(rest.data() + header.description_bytes, header.weight_bytes);
  header.header_checksum = om::HeaderChecksum(header);
  return Model::FromCopy(BytesOf(TextOf(std::as_bytes(std::span(&header, 1))).append(rest)));
}

Status Exercise(const Model& model, Patience patience) {
  if (model.arena_bytes() > kMostArenaBytes || model.worker_bytes() > kMostWorkerBytes) return TooLarge();
  Isolator isolator;
  const char* target = TargetFor(model);
  Status isolated = RunGears(model, {.simd_target = target, .monitor = &isolator}, patience);
  if (isolated.code() == Code::kLimitExceeded || isolated.code() == Code::kDeadlineExceeded) return isolated;
  const Status fast = RunGears(model, {.simd_target = target}, patience);
  const Status checked = RunGears(model, {.simd_target = target, .check = true}, patience);
  return fast ? checked : fast;
}

Outcome ConvertAndExercise(std::string_view onnx, const CompileOptions& options, Patience patience) {
  const Result<CompiledModel> compiled = Compile(BytesOf(onnx), options);
  const Status verdict = compiled ? LoadAndExercise(*compiled, patience) : compiled.status();
  return {verdict, IsOwnFault(verdict) ? verdict.message() : ""};
}

}  // namespace omlite::fuzz
