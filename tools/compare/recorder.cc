#include "omlite/tools/compare/recorder.h"

#include <cstring>

#include <algorithm>
#include "omlite/base/error.h"
#include "omlite/base/json.h"
#include "omlite/base/limits.h"
#include "omlite/base/text.h"
#include "omlite/graph/elements.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/npy.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

/// Where an intermediate's elements are, at a run's sizes.
struct Walk {
  int64_t offset = 0;  ///< In the plan's arena.
  int64_t element_bytes = 0;
  Shape shape;
  Ints sizes;
  Ints strides;
};

/// The reader has checked fixed sizes, but a forged table can give any numbers.
bool StaysInside(const Walk& walk, DataType dtype, int64_t arena_bytes) {
  const std::optional<int64_t> bytes = CheckedBytes(dtype, walk.shape);
  if (!bytes || *bytes > kMaxArenaBytes || CheckedBytes(dtype, walk.sizes) != bytes) return false;
  if (*bytes == 0) return true;
  int64_t first = walk.offset;
  int64_t last = walk.offset;
  const auto inside = [&] { return first >= 0 && last <= arena_bytes - walk.element_bytes; };
  for (size_t axis = 0; inside() && axis < walk.sizes.size(); ++axis) {
    const std::optional<int64_t> reach =
        CheckedMul((walk.sizes[axis] - 1) * walk.element_bytes, walk.strides[axis]);
    if (!reach || *reach > arena_bytes || *reach < -arena_bytes) return false;
    (*reach < 0 ? first : last) += *reach;
  }
  return inside();
}

Result<Walk> WalkOf(const om::LoadedIntermediate& info, std::span<const int64_t> table, int64_t arena_bytes) {
  Walk walk{info.arena_offset,
            SizeOf(info.stored_dtype),
            {info.tensor.shape.begin(), info.tensor.shape.end()},
            {info.sizes.begin(), info.sizes.end()},
            {info.strides.begin(), info.strides.end()}};
  if (info.entries.empty()) return walk;
  // With no table, every task was skipped for having no elements.
  auto entry = info.entries.begin();
  const auto next = [&] { return table.empty() ? 0 : table[*entry++]; };
  walk.offset = CheckedAdd(walk.offset, next()).value_or(-1);
  for (Ints* list : {&walk.shape, &walk.sizes, &walk.strides}) std::ranges::generate(*list, next);
  if (StaysInside(walk, info.stored_dtype, arena_bytes)) return walk;
  return Error(Code::kDamagedFile, "at these sizes, the tensor {} is misshapen or outside the arena",
               Quote(info.tensor.name));
}

/// Appends to `to` the elements from `from` on, walking the axes from `axis` inwards.
void CollectElements(const Walk& walk, size_t axis, const std::byte* from, std::byte*& to) {
  if (axis == walk.sizes.size()) {
    std::memcpy(std::exchange(to, to + walk.element_bytes), from, walk.element_bytes);
    return;
  }
  for (int64_t i = 0; i < walk.sizes[axis]; ++i)
    CollectElements(walk, axis + 1, from + (i * walk.strides[axis] * walk.element_bytes), to);
}

/// Only letters, digits and a few marks stay, so that no name can be a path or mean something to a shell.
std::string AsFileName(std::string_view name) {
  constexpr size_t kLongest = 100;
  std::string plain(name.substr(0, kLongest));
  for (char& c : plain) {
    const bool harmless = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!harmless && c != '.' && c != '-') c = '_';
  }
  return plain;
}

constexpr const char* kDumpIndex = "/index.json";

std::string DumpFileName(size_t position, const TensorInfo& info, const std::string& format) {
  const bool numpy_lacks_type = format == "npy" && !SerializeNpy(Tensor({info.dtype, {}}));
  return fmt::format("{:04}_{}.{}", position, AsFileName(info.name), numpy_lacks_type ? "pb" : format);
}

}  // namespace

Tensor Recorder::Record::Restored() const {
  if (info->scale == 0) return CastTo(stored, info->tensor.dtype);
  const Tensor steps = CastTo(stored, DataType::kF32);
  Tensor real(steps.type());
  std::ranges::transform(steps.values<float>(), real.mutable_values<float>().begin(),
                         [&](float q) { return (q - static_cast<float>(info->zero_point)) * info->scale; });
  return CastTo(real, info->tensor.dtype);
}

Result<Session> Recorder::CreateSession(SessionOptions options) {
  OMLITE_ASSIGN(arena_, om::Pages::Reserve(model_.arena_bytes()));
  options.arena = arena_.bytes();
  options.monitor = this;
  seed_ = options.seed;
  return Session::Create(model_, options);
}

Status Recorder::Run(Session& session, const RunOptions& options) {
  plan_ = &model_.contents().plans[session.gear()];
  records_.clear();
  OMLITE_TRY(session.Run(options));
  return RecordBefore(plan_->tasks.size());
}

// A monitor does not see a branch or loop end, so results are copied just before the next task.
Status Recorder::OnTask(const engine::DueTask& due) {
  sizes_ = due.sizes;
  OMLITE_TRY(RecordBefore(due.index));
  if (due.launch == nullptr) return due.Execute();
  aicore::Launch launch = *due.launch;
  launch.traps_overflow = launch.traps_overflow && !runs_past_overflow_;
  return engine::DueTask{due.index, due.task, due.fitted, &launch, due.sizes, due.workers}.Execute();
}

Status Recorder::RecordBefore(size_t task) {
  while (records_.size() < plan_->intermediates.size()) {
    const om::LoadedIntermediate& info = plan_->intermediates[records_.size()];
    if (plan_->tasks[info.task].end > task) break;
    OMLITE_ASSIGN(const Walk walk, WalkOf(info, sizes_, plan_->arena_bytes));
    Tensor stored({info.stored_dtype, walk.shape});
    std::byte* next = stored.mutable_bytes().data();
    if (!stored.bytes().empty())
      CollectElements(walk, 0, &arena_.bytes()[model_.contents().state_bytes + walk.offset], next);
    records_.push_back({&info, &plan_->tasks[info.task], std::move(stored)});
  }
  return Ok();
}

Result<Tensor> CopyOutput(const Session& session, size_t index) {
  OMLITE_ASSIGN(const auto shape, session.OutputShape(index));
  OMLITE_ASSIGN(const auto bytes, session.OutputBytes(index));
  return CopyToTensor({session.outputs()[index].dtype, {shape.begin(), shape.end()}}, bytes);
}

Status ClaimDump(const om::LoadedPlan& plan, const std::string& folder, const std::string& format,
                 CommandFiles& files) {
  for (size_t i = 0; i < plan.intermediates.size(); ++i)
    OMLITE_TRY(files.ClaimOutput(folder + "/" + DumpFileName(i, plan.intermediates[i].tensor, format)));
  return files.ClaimOutput(folder + kDumpIndex);
}

Status WriteDump(const std::vector<Recorder::Record>& records, const std::string& folder,
                 const std::string& format) {
  Json index = Json::Array();
  for (size_t i = 0; i < records.size(); ++i) {
    const TensorInfo& info = records[i].info->tensor;
    const std::string file = DumpFileName(i, info, format);
    OMLITE_TRY(WriteTensorFile(folder + "/" + file, records[i].Restored(), info.name));
    Json entry = Json::Object();
    entry.Set("file", file).Set("name", info.name).Set("type", Name(info.dtype));
    entry.Set("shape", Json::ArrayOf(records[i].stored.shape()))
        .Set("stored_type", Name(records[i].stored.dtype()));
    entry.Set("task", records[i].info->task).Set("nodes", Json::ArrayOf(records[i].task->nodes));
    index.Append(std::move(entry));
  }
  return WriteFile(folder + kDumpIndex, index.Text());
}

}  // namespace omlite::tools
